// SPDX-License-Identifier: GPL-2.0
// Who can read what the tool saves. tests/guest/cases/tool-files.sh has the cases that take root.
#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace dca {
namespace {

using OutputFiles = ToolTest;

TEST_F(OutputFiles, ArePrivateWhateverTheUmaskAndTheOldFile)
{
    umask(022);
    for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
             {"trace", "--file", path("traces/dca.txt"), "--perfetto"},
             {"dump", "--file", path("dumps/version1.dump"), "--output"},
             {"snapshots", "--file", path("dumps/version1.dump"), "--output"},
             {"bundle"}}) {
        write("out", "old");
        std::filesystem::permissions(path("out"), std::filesystem::perms(0666));
        command.push_back(path("out"));
        EXPECT_EQ(run(command).status, 0) << command[0];
        EXPECT_EQ(std::filesystem::status(path("out")).permissions(), std::filesystem::perms(0600))
            << command[0];
    }
}

TEST_F(OutputFiles, MayBeOnesOwnFifo)
{
    ASSERT_EQ(mkfifo(path("fifo").c_str(), 0600), 0);
    const Fd reader = open_file(path("fifo"), O_RDONLY | O_NONBLOCK);
    EXPECT_EQ(
        run({"trace", "-n", "1", "--file", path("traces/dca.txt"), "--perfetto", path("fifo")})
            .status,
        0);
    EXPECT_TRUE(Json::parse(read_all(reader, "the FIFO")).contains("traceEvents"));
}

} // namespace
} // namespace dca
