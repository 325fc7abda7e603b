// SPDX-License-Identifier: GPL-2.0
// Files as people bring them.
#include "support.h"

#include "sources/line_reader.h"
#include "util/limits.h"

#include <sys/stat.h>

#include <functional>

namespace dca {
namespace {

std::string to_utf16(const std::string &ascii)
{
    std::string text = "\xff\xfe";
    for (const char c : replaced(ascii, "\n", "\r\n"))
        text.append({c, '\0'});
    return text;
}

std::string squeezed(std::string text, std::string_view blank)
{
    while (text.find("  ") != std::string::npos)
        text = replaced(text, "  ", " ");
    return replaced(text, " ", blank);
}

auto stamped(const std::string &time)
{
    return [time](const std::string &text) { return time + replaced(text, "\n", '\n' + time); };
}

struct Variant {
    const char *name;
    std::function<std::string(const std::string &)> make;
};

const std::vector<Variant> variants{
    {"Crlf", [](const std::string &text) { return replaced(text, "\n", "\r\n"); }},
    {"Cr", [](const std::string &text) { return replaced(text, "\n", "\r"); }},
    {"Bom", [](const std::string &text) { return "\xef\xbb\xbf" + text; }},
    {"Utf16", to_utf16},
    {"BlankLines",
     [](const std::string &text) { return "\n \n" + replaced(text, "\n", " \n\t\n"); }},
    {"Prompts",
     [](const std::string &text) {
         return "Figures of host 7\nroot@h7:/tmp# cat file\n" + text + "root@h7:/tmp# ";
     }},
    {"Rules", [](const std::string &text) { return replaced(text, "\n", "\n------ ------\n"); }},
    {"NoFinalNewline", [](const std::string &text) { return text.substr(0, text.size() - 1); }},
    {"NoBreakSpaces", [](const std::string &text) { return replaced(text, " ", "\xc2\xa0"); }},
    {"Coloured",
     [](const std::string &text) { return replaced(text, "1", "\033[01;31m\033[K1\033[m"); }},
    {"GithubLog", stamped("2026-12-30T01:02:03.1234567Z ")},
    {"GitlabLog", stamped("2026-12-30T01:02:03.123456Z 01O ")},
    {"JenkinsLog", stamped("[2026-12-30T01:02:03.123Z] ")},
    {"TimeOfDay", stamped("01:02:03  ")},
    {"Nuls",
     [](const std::string &text) {
         return replaced(text, "\n", {"\n\0", 2});
     }},
    {"Indented", [](const std::string &text) { return "    " + replaced(text, "\n", "\n    "); }},
};

class Formats : public ToolTest {
protected:
    [[nodiscard]] std::string everything() const
    {
        std::string text;
        for (const std::vector<std::string> &command :
             std::vector<std::vector<std::string>>{{"pool", "-j"},
                                                   {"qp", "-j"},
                                                   {"mem", "-j"},
                                                   {"stats", "-j"},
                                                   {"inject", "list", "-j"},
                                                   {"mem", "-j", "--include-exited"},
                                                   {"counters", "-j", "--qp", "all"},
                                                   {"trace", "-j", "-f", path("traces/dca.txt")},
                                                   {"trace", "-j", "-f", path("traces/hns.txt")}}) {
            const Result result = run(command);
            EXPECT_EQ(result.status, 0) << result.err;
            text += result.out + result.err;
        }
        return text;
    }

    void expect_same_after(const std::string &directory,
                           const std::function<std::string(const std::string &)> &change) const
    {
        const std::string clean = everything();
        std::vector<std::string> files;
        for (const auto &entry : std::filesystem::recursive_directory_iterator(path(directory))) {
            if (entry.is_regular_file())
                files.push_back(entry.path().string().substr(path("").size()));
        }
        for (const std::string &file : files)
            write(file, change(read(file)));
        EXPECT_EQ(everything(), clean);
    }
};

class SavedAs : public Formats, public testing::WithParamInterface<size_t> {};

TEST_P(SavedAs, GivesTheSameResult)
{
    expect_same_after("", variants[GetParam()].make);
}

INSTANTIATE_TEST_SUITE_P(Formats, SavedAs, testing::Range<size_t>(0, variants.size()),
                         [](const auto &test) { return variants[test.param].name; });

TEST_F(Formats, OtherWidthsAndTabs)
{
    expect_same_after("debugfs", [](const std::string &text) { return squeezed(text, " "); });
    expect_same_after(dca0, [](const std::string &text) { return squeezed(text, "\t"); });
}

TEST_F(Formats, ColumnsAreFoundByName)
{
    const std::string clean = everything();
    write(dca0 + "dca/pool", "Node free (B) Clean(BLK) PID TOTAL(kB) Note\n"
                             "a 0 0 kernel 0 -\n"
                             "b 786432 9 2114 1024 two words\n"
                             "c 61440 0 2200 64 -\n");
    edit(dca0 + "dca/2114/mstats", "Locked:", "Future: 12 parsecs\nLocked:");
    EXPECT_EQ(everything(), clean);
}

TEST_F(Formats, ARowThatIsNotAPoolIsLeftOutAndTold)
{
    const std::string clean = run({"pool"}).out;
    write(dca0 + "dca/pool", read(dca0 + "dca/pool") + "total 1088 828 9 23.90\n");
    const Result result = run({"pool"});
    EXPECT_EQ(result.out, clean);
    EXPECT_TRUE(fails(result, 0, "dca/pool:5: left out a row: 'total' is no PID"));
}

TEST_F(Formats, WhatIsAmbiguousGetsFileLineAndCause)
{
    struct Fault {
        const char *command, *file, *from, *to, *message;
    };
    for (const Fault &fault : std::vector<Fault>{
             {"pool", "dca/pool", "1024", "1,024", "pool:3: Total is '1,024'"},
             {"pool", "dca/pool", "1024", "1 024",
              "pool:3: the row has 6 values under a header of 5"},
             {"pool", "dca/pool", "768", "", "pool:3: the row has 4 values"},
             {"pool", "dca/pool", "768", "-768", "pool:3: Free is '-768'"},
             {"pool", "dca/pool", "768", "2048", "pool:3: Free is more than Total"},
             {"pool", "dca/pool", "1024", "18446744073709551615",
              "pool:3: Total is 18446744073709551615 kB"},
             {"pool", "dca/pool", "Total(kB)", "Total", "pool:2: Total does not say whether"},
             {"pool", "dca/pool", "Loading", "Free(MB)",
              "pool:1: there are two columns named Free"},
             {"pool", "dca/pool", "PID", "Who", "no header with the blank-separated columns PID"},
             {"pool", "dca/pool", "Free(kB)", "", "pool:1: the header has no column Free"},
             {"qp", "dca/qp", "attached-3", "attached-x", "qp:2: the attachment is 'x'"},
             {"qp", "dca/qp", "18 ", "16777216 ", "qp:3: QPN is 16777216"},
             {"qp", "dca/qp", "stable\n", "stable\nQPN Size(kB) PID State\n",
              "qp:5: a second table"},
             {"mem", "dca/2114/mstats", "1024 kB", "1024", "mstats:2: Total does not say whether"},
             {"mem", "dca/2114/mstats", "256 kB", "", "mstats:4: Active is ''"},
             {"mem", "dca/2114/mstats", "Free:", "Fee:", "there is no 'Free:' line"},
             {"mem", "dca/2114/mstats", "Locked:", "Total:", "mstats:5: Total appears twice"},
             {"stats", "stats", "8193", "", "stats:3: QID has 3 values"},
             {"stats", "stats", "8193", "8k", "stats:3: QID is '8k'"},
         }) {
        const std::string file = dca0 + fault.file;
        const std::string clean = read(file);
        edit(file, fault.from, fault.to);
        const Result result = run({fault.command});
        EXPECT_TRUE(fails(result, 1, fault.message));
        EXPECT_EQ(result.out, "");
        write(file, clean);
    }
}

TEST_F(Formats, FilesThatHoldNoTableAreRefusedAtOnce)
{
    const std::string pool = dca0 + "dca/pool";
    write(pool, "");
    EXPECT_TRUE(fails(run({"pool"}), 1, "tar and rsync copy debugfs files as empty"));
    write(pool, std::string(limits::line_length + 1, 'x'));
    EXPECT_TRUE(fails(run({"pool"}), 1, "pool:1: the line is longer than the limit"));
    write(pool, std::string("\x1f\x8b\0\0", 4));
    EXPECT_TRUE(fails(run({"pool"}), 1, "binary data"));
    std::filesystem::resize_file(path(pool), limits::file_size + 1);
    EXPECT_TRUE(fails(run({"pool"}), 1, "larger than the limit of 256 MB"));
    std::filesystem::remove(path(pool));
    EXPECT_TRUE(fails(run({"pool"}), 0, "dca/pool is missing"));
    ASSERT_EQ(mkfifo(path(pool).c_str(), 0600), 0);
    EXPECT_TRUE(fails(run({"pool"}), 1, "not a regular file"));
}

TEST(LineReader, LinesAndTheirNumbersDoNotDependOnHowInputIsCut)
{
    for (const std::string &text : {std::string("a b\r\n\r\nc\rd"),
                                    std::string("a b\xc2\xa0\n\nc\nd"), to_utf16("a b\n\nc\nd")}) {
        size_t sent = 0;
        LineReader lines("f", [&](std::span<char> buffer) {
            return text.copy(buffer.data(), 1, std::min(sent++, text.size()));
        });
        std::string seen;
        while (const std::optional<std::string_view> line = lines.next())
            seen += lines.locate(*line) + ';';
        EXPECT_EQ(seen, "f:1: a b;f:3: c;f:4: d;");
    }
}

} // namespace
} // namespace dca
