// SPDX-License-Identifier: GPL-2.0
// samples/dumps/version1.dump came from the module, and must stay readable. It has the snapshots
// of dca0 and dca1, at the ends of a veth, after a write out of bounds and a write to a wrong
// QPN; then dca1's replies to DROP_BUFF, to two slots of RCV_BUFF 1, and to FULL_QPC 99.
#include "support.h"

#include "sources/dump_reader.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace dca {
namespace {

using testing::ContainsRegex;

constexpr size_t page_header = 24;
constexpr size_t version_offset = 4;

class Dumps : public ToolTest {
protected:
    [[nodiscard]] Result on(std::string_view bytes, std::vector<std::string> arguments) const
    {
        write("input", bytes);
        arguments.insert(arguments.end(), {"--file", path("input")});
        return run_tool(std::move(arguments));
    }

    /// Where the second reply starts.
    [[nodiscard]] size_t second() const { return sample.find("DCAD", 1); }

    std::string sample = read("dumps/version1.dump");
};

TEST_F(Dumps, Version1DecodesByItsOwnDescriptions)
{
    const Result result = on(sample, {"dump"});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, ContainsRegex("fault_cause +KEY_BOUNDS"));
    EXPECT_THAT(result.out, ContainsRegex("dgid +10\\.1\\.0\\.2"));
    EXPECT_THAT(result.out,
                ContainsRegex("RCV_BUFF, qpn 1\n  slot 0  pending  wr_id [0-9]+  length "
                              "[0-9]+\n +addr 0x"));
    EXPECT_TRUE(contains(result.out, "dca1 FULL_QPC 99: error: no such qpn: 99"));

    const Result renamed = on(replaced(sample, "min_rnr_timer", "a_later_field"), {"dump"});
    EXPECT_THAT(renamed.out, ContainsRegex("a_later_field +12"));
}

TEST_F(Dumps, ASegmentAndAnIndexPickFromAFile)
{
    const auto replies = on(sample, {"-j", "dump", "rcv_buff", "1", "--slot", "1"}).rows("replies");
    const Json records = replies.at(0).at("records");
    ASSERT_EQ(records.size(), 1U);
    EXPECT_EQ(records[0].at("fields").at("slot"), 1U);

    EXPECT_TRUE(fails(on(sample, {"dump", "FULL_QPC", "555"}), 1, "has no FULL_QPC 555"));
    EXPECT_TRUE(fails(on(sample, {"dump", "RDB"}), 1, "has no RDB"));
    EXPECT_TRUE(fails(on(sample, {"dump", "two words"}), 2, "cannot be a segment's name"));
}

TEST_F(Dumps, WhyJoinsTheTwoEndsOfAWire)
{
    const Json failures = on(sample, {"-j", "why"}).rows("failures");
    ASSERT_EQ(failures.size(), 2U);
    EXPECT_EQ(failures[0].at("context").at("fault_cause"), "REMOTE_NAK");
    EXPECT_EQ(failures[0].at("cause"), "key_bounds");
    EXPECT_EQ(failures[1].at("context").at("fault_cause"), "PEER_SILENT");
    EXPECT_EQ(failures[1].at("cause"), "no_such_qp");

    EXPECT_TRUE(contains(on(sample, {"why", "-d", "dca1"}).out, "it refused the RDMA WRITE"));
    EXPECT_TRUE(contains(on(sample, {"why", "-n", "1"}).out, "1 more: --limit 2 shows all"));
    EXPECT_EQ(on(sample, {"why", "--comm", "other"}).out, "No failure is on record.\n");
}

TEST_F(Dumps, WhyClaimsNoMoreThanOneEndCanKnow)
{
    const Json failures = on(sample.substr(0, second()), {"-j", "why"}).rows("failures");
    ASSERT_EQ(failures.size(), 2U);
    EXPECT_EQ(failures[0].at("cause"), "remote_nak");
    EXPECT_EQ(failures[1].at("cause"), "peer_silent");
}

TEST_F(Dumps, SnapshotsAreReadFromACopiedTree)
{
    write(dca0 + "snapshots", sample.substr(0, second()));
    EXPECT_THAT(run({"snapshots", "--object", "qp", "-n", "1"}).out,
                ContainsRegex("^Time[^\n]*\n[^\n]* destroy [^\n]*RC ERR, PEER_SILENT\n$"));
    EXPECT_TRUE(fails(run({"snapshots", "--level", "2"}), 2, "need a running device"));

    EXPECT_EQ(run({"snapshots", "-o", path("saved")}).status, 0);
    EXPECT_EQ(read("saved"), read(dca0 + "snapshots"));
}

TEST_F(Dumps, OneThatIsCutShortGivesTheOffsetAndWhatCameBefore)
{
    const size_t length = second() - 20;
    const Result result = on(sample.substr(0, length), {"dump"});
    EXPECT_TRUE(fails(result, 1, fmt::format("offset {}: the dump is cut short", length)));
    EXPECT_TRUE(contains(result.out, "REMOTE_NAK"));
}

TEST_F(Dumps, NoCutGoesUnnoticed)
{
    for (size_t length = 0; length < second(); length += 61)
        EXPECT_FALSE(dump::decode(sample.substr(0, length)).problems.empty()) << length;
}

TEST_F(Dumps, AChangedByteIsNoticed)
{
    sample[sample.find("verbs-test", second())] = 'V';
    const Result result = on(sample, {"dump"});
    EXPECT_TRUE(fails(result, 1, fmt::format("offset {}: page 0 is corrupt", second())));
    EXPECT_TRUE(contains(result.out, "Verbs-test"));
}

TEST_F(Dumps, ReadingGoesOnAfterABadLength)
{
    sample.replace(page_header, 4, "\xff\xff\xff\x7f");
    const Result result = on(sample, {"dump"});
    EXPECT_TRUE(fails(result, 1, "offset 24: a segment of 2147483647 bytes does not fit"));
    EXPECT_TRUE(contains(result.out, "KEY_BOUNDS"));
}

TEST_F(Dumps, ANewerVersionIsNamedAndTried)
{
    sample[second() + version_offset] = 2;
    const Result result = on(sample, {"why"});
    EXPECT_TRUE(
        fails(result, 1, fmt::format("offset {}: the dump is of format version 2", second())));
    EXPECT_TRUE(contains(result.out, "58 bytes past it"));
}

TEST_F(Dumps, OtherFilesAreRefused)
{
    EXPECT_TRUE(fails(on("QPN Size\n", {"dump"}), 1, "offset 0: this is not a dump"));
    EXPECT_TRUE(fails(on("", {"snapshots"}), 1, "the dump is empty"));
}

TEST_F(Dumps, AnObjectsShortNameStandsForItsContext)
{
    const Result result = on(sample, {"dump", "qp", "17"});
    EXPECT_TRUE(contains(result.out, "FULL_QPC, qpn 17"));
    EXPECT_TRUE(fails(on(sample, {"dump", "qp", "555"}), 1, "Without an index"));
    EXPECT_TRUE(fails(on(sample, {"dump", "queue", "1"}), 1, "dump menu' lists the segments"));
}

TEST_F(Dumps, WhatCannotBeReadGivesNoAllClear)
{
    const size_t drops = sample.find("DCAD", second() + 1);
    const std::string no_snapshots = sample.substr(drops);
    for (const auto &[result, message] : std::vector<std::pair<Result, std::string>>{
             {on("", {"why"}), "the dump is empty"},
             {on("", {"why", "--json"}), "cannot tell whether anything failed"},
             {on(read("bundles/version-1.tar.gz"), {"why"}), "Read a bundle with --from"},
             {run_tool({"why", "--file", path("debugfs")}), "is a directory"},
             {on(no_snapshots, {"why"}), "neither snapshots nor"},
             {run({"why"}), "cannot tell whether anything failed"},
             {run({"stuck"}), "A copy of debugfs has no contexts"}}) {
        EXPECT_TRUE(fails(result, 1, message));
        EXPECT_EQ(result.out, "");
    }
}

} // namespace
} // namespace dca
