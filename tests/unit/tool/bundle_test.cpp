// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include "sources/bundle.h"
#include "util/limits.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

namespace dca {
namespace {

using Bundle = ToolTest;

/// A member of a tar archive, whose header may claim any size.
std::string tar_member(const std::string &name, const std::string &content, uint64_t size)
{
    std::string header(512, '\0');
    const auto put = [&](size_t at, const std::string &text) {
        header.replace(at, text.size(), text);
    };
    put(0, name);
    put(124, fmt::format("{:011o}", size));
    put(148, "        0");
    unsigned sum = 0;
    for (const char c : header)
        sum += static_cast<unsigned char>(c);
    put(148, fmt::format("{:06o}", sum) + '\0');
    return header + content + std::string(-content.size() % 512, '\0');
}

std::string tar_of(const Files &files)
{
    std::string archive;
    for (const auto &[name, content] : files)
        archive += tar_member(name, content, content.size());
    return archive + std::string(1024, '\0');
}

TEST_F(Bundle, ReadsBackAsItsSourceDid)
{
    ASSERT_EQ(run({"bundle", path("b")}).status, 0);
    EXPECT_EQ(std::filesystem::status(path("b")).permissions(), std::filesystem::perms(0600));
    for (const char *command : {"summary", "pool", "qp", "mem", "stats", "metrics"})
        EXPECT_EQ(run_tool({command, "--from", path("b")}).out, run({command}).out) << command;
    EXPECT_TRUE(contains(run_tool({"top", "--from", path("b")}).out, "ib_send_bw"));
    EXPECT_TRUE(fails(run_tool({"trace", "--from", path("b")}), 1, "has no trace"));
}

/// The sample was made in a guest. It must stay readable by every later tool.
TEST_F(Bundle, Version1IsStillRead)
{
    const auto read_back = [this](const char *command) {
        return run_tool({command, "--from", path("bundles/version-1.tar.gz")}).out;
    };
    EXPECT_TRUE(contains(read_back("summary"), "256.2 kB held for 312.0 kB of rings"));
    EXPECT_TRUE(contains(read_back("qp"),
                         "719     221  heartbeat  RC    RTS    attached        88        12"));
    EXPECT_TRUE(contains(read_back("counters"), " 60117876\n"));
    EXPECT_TRUE(contains(read_back("doctor"), "dca0: port 1 is active on dummy-dca0"));
    EXPECT_TRUE(contains(read_back("trace"), "dca_sq_wqe: dev=dca0 owner=221"));
    EXPECT_TRUE(contains(read_back("why"), "wr_id 63 was refused by QP 718"));
    EXPECT_TRUE(contains(read_back("top"), "dca0 QP 717, client: RDMA WRITE"));
}

TEST_F(Bundle, KeepsAFileThatTheToolCannotParse)
{
    write(dca0 + "dca/pool", "nonsense\n");
    ASSERT_EQ(run({"bundle", path("b")}).status, 0);
    EXPECT_EQ(unpack_bundle(read("b"), "b").at(dca0 + "dca/pool"), "nonsense\n");
    EXPECT_TRUE(
        fails(run_tool({"pool", "--from", path("b")}), 1, "b:debugfs/rdma_dca/dca0/dca/pool:1:"));
}

TEST_F(Bundle, NetlinksPartSurvives)
{
    Model model;
    model.devices.push_back(
        {.name = "rxe0",
         .driver = "rdma_rxe",
         .ports = {{1, "ACTIVE", "eth0", {{"sent_pkts", UINT64_MAX}}}},
         .resources = {{"qp", 1}},
         .qps = {{.qpn = 17, .pid = 9, .type = "RC", .verbs_state = "RTS", .peer_qpn = 18}}});
    model.commands[9] = "app";
    model.debugfs_gap = {"no permission"};
    write("b", pack_bundle({{bundle_paths::devices, save_devices(model)}}));

    const Result qps = run_tool({"qp", "--wide", "--from", path("b")});
    EXPECT_EQ(qps.out, "Device  QPN  PID  Command  Type  Verbs  Peer\nrxe0     17    9  app      "
                       "RC    RTS      18\n");
    EXPECT_TRUE(contains(qps.err, "when the bundle was made: no permission"));
    EXPECT_TRUE(contains(run_tool({"counters", "--from", path("b")}).out,
                         "sent_pkts  18446744073709551615"));
    EXPECT_EQ(run_tool({"stats", "-j", "--from", path("b")}).rows("stats").at(0).at("current"), 1U);
}

TEST_F(Bundle, WhatIsNotAWholeBundleIsRefused)
{
    const std::string manifest = R"({"format":"rdma-dca-bundle","version":1})";
    ASSERT_EQ(run({"bundle", path("b")}).status, 0);
    const std::string whole = read("b");
    std::string flipped = whole;
    flipped[flipped.size() - 6] ^= 1;

    for (const auto &[bytes, message] : std::vector<std::pair<std::string, std::string>>{
             {"", "bundle"},
             {"hello", "is not a bundle"},
             {whole.substr(0, whole.size() / 2), "cut short"},
             {flipped, "damaged"},
             {tar_of({{"readme", "x"}}), "no manifest.json"},
             {tar_of({{"manifest.json", replaced(manifest, "1", "2")}}),
              "version 2, and this tool reads version 1"},
             {tar_of({{"manifest.json", "{"}}), "not valid JSON"},
             {tar_of({{"manifest.json", std::string(100'000, '[')}}), "nested too deeply"},
             {tar_of(
                  {{"manifest.json", manifest}, {"devices.json", R"({"devices":[{"name":5}]})"}}),
              "(/devices/0/name) type must be string"},
             {tar_of({{"manifest.json", replaced(manifest, "1", "1e99")}}),
              "'version' is not a whole number"},
             {tar_member("big", "", limits::file_size + 1), "big is larger than the limit"},
             {tar_member("short", "x", 4096), "cut short"},
         }) {
        write("b", bytes);
        EXPECT_TRUE(fails(run_tool({"--from", path("b")}), 1, message));
    }
}

TEST_F(Bundle, AFailureLeavesTheOldFile)
{
    write("b", "old");
    std::filesystem::remove_all(path("debugfs"));
    write("debugfs/other", "");
    EXPECT_EQ(run({"bundle", path("b")}).status, 1);
    EXPECT_EQ(read("b"), "old");
}

TEST_F(Bundle, IsReadUnpackedAndPackedAgain)
{
    const Files files = read_bundle(path("bundles/version-1.tar.gz"));
    Files in_folder;
    for (const auto &[name, content] : files) {
        write("report/" + name, content);
        in_folder["./report/" + name] = content;
    }
    write("report/notes.txt", "not a member");
    write("again.tar", tar_of(in_folder));

    EXPECT_EQ(read_bundle(path("report")), files);
    EXPECT_EQ(read_bundle(path("again.tar")), files);
    EXPECT_TRUE(contains(run_tool({"why", "--from", path("report")}).out, "refused by QP 718"));
    EXPECT_TRUE(fails(run_tool({"--from", path("traces")}), 1, "no manifest.json"));
}

/// Deflate blocks that can be put together in any order.
std::string deflated(const std::string &bytes)
{
    std::string packed(compressBound(bytes.size()), '\0');
    z_stream stream{.next_in = reinterpret_cast<const Bytef *>(bytes.data()),
                    .avail_in = static_cast<uInt>(bytes.size()),
                    .next_out = reinterpret_cast<Bytef *>(packed.data()),
                    .avail_out = static_cast<uInt>(packed.size())};
    EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    EXPECT_EQ(deflate(&stream, Z_FULL_FLUSH), Z_OK);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

/// Ends the process with the tool's status, having let it map 64 MB more.
void run_in_little_memory(std::vector<std::string> arguments)
{
    const rlim_t size = std::stoul(read_file("/proc/self/statm")) * getpagesize() + 64 * megabyte;
    const rlimit limit{size, size};
    _exit(setrlimit(RLIMIT_AS, &limit) != 0
              ? 99
              : static_cast<int>(run_cli(make_commands(), std::move(arguments))));
}

TEST_F(Bundle, OnePastTheLimitIsRefusedBeforeItTakesMemory)
{
    const std::string zeros = deflated(std::string(megabyte, '\0'));
    std::string archive("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
    for (const char *name : {"a", "b", "c", "d"}) {
        archive += deflated(tar_member(name, "", limits::file_size));
        for (uint64_t size = 0; size < limits::file_size; size += megabyte)
            archive += zeros;
    }
    write("b", archive);
    EXPECT_EXIT(run_in_little_memory({"--from", path("b")}), testing::ExitedWithCode(1),
                "more than the limit of 200000 files or 1024 MB");
}

TEST_F(Bundle, LackOfMemoryIsToldInWords)
{
    write("b", "");
    std::filesystem::resize_file(path("b"), 200 * megabyte);
    EXPECT_EXIT(run_in_little_memory({"--from", path("b")}), testing::ExitedWithCode(1),
                "there is not enough memory");
}

} // namespace
} // namespace dca
