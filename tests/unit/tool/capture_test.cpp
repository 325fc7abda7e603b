// SPDX-License-Identifier: GPL-2.0
#include "support.h"
#include "views/pcapng.h"

#include <cstring>

namespace dca {
namespace {

/// The types of the blocks, each of which must be aligned and have its length at both ends.
std::vector<uint32_t> block_types(std::string_view file)
{
    std::vector<uint32_t> words(file.size() / 4);
    std::memcpy(words.data(), file.data(), words.size() * 4);
    EXPECT_EQ(file.size() % 4, 0U);

    std::vector<uint32_t> types;
    for (size_t at = 0; at < words.size(); at += words.at(at + 1) / 4) {
        types.push_back(words.at(at));
        EXPECT_EQ(words.at(at + words.at(at + 1) / 4 - 1), words.at(at + 1));
    }
    return types;
}

TEST(Pcapng, DescribesEachDeviceOnceBeforeItsFirstPacket)
{
    PcapngWriter writer(128);
    writer.add({.device = "dca0", .bytes = "a", .length = 1});
    writer.add({.device = "node12", .bytes = "abcde", .length = 900, .missed = 3});
    writer.add({.device = "dca0", .bytes = "abcd", .length = 4});
    writer.finish(0, 3);
    EXPECT_EQ(block_types(writer.bytes()), (std::vector<uint32_t>{0x0a0d0d0a, 1, 6, 1, 6, 6, 5}));
    EXPECT_EQ(writer.add_device("node12"), 1U);
}

TEST(Pcapng, AnEmptyFileHasAnInterface)
{
    PcapngWriter writer(128);
    writer.finish(0, 0);
    EXPECT_EQ(block_types(writer.bytes()), (std::vector<uint32_t>{0x0a0d0d0a, 1, 5}));
}

TEST(CaptureUsage, IsCheckedBeforeTheKernelIsAsked)
{
    const auto capture = [](std::vector<std::string> options) {
        const std::string debugfs = SAMPLES "/debugfs";
        options.insert(options.begin(), {"capture", "--debugfs", debugfs, "-w", "-"});
        return run_tool(options);
    };
    EXPECT_TRUE(fails(run_tool({"capture"}), 2, "--write is required"));
    EXPECT_TRUE(fails(capture({"--json"}), 2, "both need standard output"));
    EXPECT_TRUE(fails(capture({"--duration", "1s", "--", "true"}), 2, "both say when to stop"));
    EXPECT_TRUE(fails(capture({"--buffer-size", "4k"}), 2, "from 64.0 kB to 1.0 GB"));
    EXPECT_TRUE(fails(capture({"--buffer-size", "4G"}), 2, "from 64.0 kB to 1.0 GB"));
    EXPECT_TRUE(fails(capture({"--direction", "up"}), 2, "not one of in, out"));
    EXPECT_TRUE(fails(capture({}), 2, "needs the running kernel"));
}

} // namespace
} // namespace dca
