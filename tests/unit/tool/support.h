// SPDX-License-Identifier: GPL-2.0
// Runs the whole tool, in this process, on a private copy of the samples.
#pragma once

#include "cli/cli.h"
#include "commands/commands.h"
#include "util/output_file.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <filesystem>

namespace dca {

using Json = nlohmann::json;

struct Result {
    int status;
    std::string out;
    std::string err;

    [[nodiscard]] Json json() const { return Json::parse(out); }
    [[nodiscard]] Json rows(const char *key) const { return json().at(key); }
};

inline Result run_tool(std::vector<std::string> arguments)
{
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const ExitStatus status = run_cli(make_commands(), std::move(arguments));
    return {static_cast<int>(status), testing::internal::GetCapturedStdout(),
            testing::internal::GetCapturedStderr()};
}

inline testing::AssertionResult contains(std::string_view text, std::string_view part)
{
    if (text.find(part) != std::string_view::npos)
        return testing::AssertionSuccess() << "'" << part << "' is in:\n" << text;
    return testing::AssertionFailure() << "'" << part << "' is not in:\n" << text;
}

inline testing::AssertionResult fails(const Result &result, int status, std::string_view message)
{
    if (result.status != status)
        return testing::AssertionFailure() << "the status is " << result.status << ":\n"
                                           << result.out << result.err;
    return contains(result.err, message);
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

class ToolTest : public testing::Test {
protected:
    ToolTest() : directory_(testing::TempDir() + "tool-test.XXXXXX")
    {
        if (mkdtemp(directory_.data()) == nullptr)
            throw SystemError(errno, "cannot make a directory");
        std::filesystem::copy(SAMPLES, directory_, std::filesystem::copy_options::recursive);
    }

    ~ToolTest() override { std::filesystem::remove_all(directory_); }

    [[nodiscard]] std::string path(const std::string &file) const
    {
        return directory_ + '/' + file;
    }
    [[nodiscard]] std::string read(const std::string &file) const { return read_file(path(file)); }

    void write(const std::string &file, std::string_view content) const
    {
        std::filesystem::create_directories(std::filesystem::path(path(file)).parent_path());
        AtomicFile output(path(file));
        output.write(content);
        output.commit();
    }

    void edit(const std::string &file, std::string_view from, std::string_view to) const
    {
        EXPECT_TRUE(contains(read(file), from));
        write(file, replaced(read(file), from, to));
    }

    /// On the copied debugfs.
    [[nodiscard]] Result run(std::vector<std::string> arguments) const
    {
        arguments.insert(arguments.begin(), {"--debugfs", path("debugfs")});
        return run_tool(std::move(arguments));
    }

    const std::string dca0 = "debugfs/rdma_dca/dca0/";

private:
    std::string directory_;
};

} // namespace dca
