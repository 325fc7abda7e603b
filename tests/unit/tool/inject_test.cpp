// SPDX-License-Identifier: GPL-2.0
#include "sources/injector_records.h"
#include "support.h"
#include "views/run_report.h"

namespace dca {
namespace {

using Inject = ToolTest;

constexpr const char *rules_file = "debugfs/rdma_dca_test/rules";

TEST_F(Inject, ListsEachRuleAsItWouldBeTyped)
{
    EXPECT_EQ(run({"inject", "list"}).out,
              "rule 1: drop --comm my app --probability 0.02 --seed 0: armed, fired 2 times in 90 "
              "matches\n"
              "  match 11: dca0 QP 17, my app (pid 2114), PSN 110\n"
              "  match 73: dca0 QP 18, my app (pid 2114), PSN 5031\n"
              "rule 2: port-down --device dca0 --for 2000ms: spent, fired 1 time in 1 match\n"
              "  match 1: dca0\n");
    EXPECT_EQ(run({"inject", "list", "2", "--json"}).rows("rules").size(), 1U);
    EXPECT_TRUE(fails(run({"inject", "list", "3"}), 1, "no rule 3"));
}

TEST_F(Inject, NamesTheLineOfADamagedFile)
{
    edit(rules_file, "match=73", "match=many");
    EXPECT_TRUE(fails(run({"inject", "list"}), 1, "rules:4: there is no number for 'match'"));
}

TEST_F(Inject, ChangesOnlyTheRunningKernel)
{
    EXPECT_TRUE(fails(run({"inject", "drop"}), 2, "running kernel"));
    EXPECT_TRUE(fails(run({"inject", "clear"}), 2, "running kernel"));
    EXPECT_TRUE(fails(run({"run", "--", "true"}), 2, "running kernel"));
}

TEST_F(Inject, EscapesNamesForTheControlFile)
{
    EXPECT_EQ(format_terms({.fault = "drop", .command = "a b=\\\n", .count = 0}),
              R"(drop comm=a\040b=\134\012 count=0)");
}

TEST_F(Inject, MemJoinsHistoriesToLiveProcesses)
{
    const auto rows = [&](const char *pid) {
        return run({"mem", "--include-exited", "--json", "--pid", pid});
    };
    EXPECT_EQ(rows("2114").rows("processes").size(), 1U);
    EXPECT_TRUE(contains(rows("2114").out, R"("state":"running")"));

    // It opened the device twice, and its second history ended while the file was read.
    const Result gone = rows("1900");
    EXPECT_EQ(gone.rows("processes").size(), 1U);
    EXPECT_TRUE(contains(gone.out, R"("held_bytes":null)"));
    EXPECT_TRUE(contains(gone.out, R"("peak_pinned_bytes":8192,"qp_errors":1,"leaked":3)"));
}

TEST(RunReport, CountsOnlyWhatRulesDidMeanwhile)
{
    const Rule spent{.id = 1, .terms = {.count = 1}, .matches = 1, .fired = 1};
    const Rule endless{.id = 2, .terms = {.count = 0}, .matches = 9, .fired = 4};
    const Rule added{.id = 3, .terms = {.count = 1}, .matches = 1, .fired = 1};
    const RunReport report{.fail_on = {"unfired-rule"},
                           .rules = rules_between({spent, endless}, {spent, endless, added})};

    ASSERT_EQ(report.findings().size(), 1U);
    EXPECT_TRUE(contains(report.findings()[0].text, "rule 2 "));
    EXPECT_EQ(report.status(), ExitStatus::findings);
}

TEST(RunReport, AFailureWithoutASnapshotStillCounts)
{
    const RunReport report{.fail_on = {"qp-error"}, .processes = {{.pid = 7, .qp_errors = 2}}};
    EXPECT_EQ(report.status(), ExitStatus::findings);
}

TEST(RunReport, JunitHoldsAnyCommandLine)
{
    const RunReport report{.command = {"a<b", "\"&\x01"}, .ending = {1, "exited with status 1"}};
    const std::string xml = report_junit(report);
    EXPECT_TRUE(contains(xml, R"(name="a&lt;b &quot;&amp;\x01" tests="1" failures="1")"));
}

TEST_F(Inject, AFileThatHoldsNothingIsNotTakenForNone)
{
    const std::string processes = "debugfs/rdma_dca_test/processes";
    write(rules_file, "> " + replaced(read(rules_file), "\n", "\n> "));
    EXPECT_TRUE(fails(run({"inject", "list"}), 1, "rules:2: something stands before 'rule id='"));
    write(rules_file, "");
    EXPECT_TRUE(fails(run({"inject", "list"}), 1, "rules is empty"));
    write(rules_file, "hooks enabled=0\n");
    EXPECT_EQ(run({"inject", "list"}).out, "no rules\n");

    write(processes, "");
    EXPECT_TRUE(fails(run({"mem", "--include-exited"}), 0, "processes is empty"));
    write(processes, "cat: processes: Permission denied\n");
    EXPECT_TRUE(fails(run({"mem", "--include-exited"}), 1, "is no list of processes"));
}

TEST(RunReport, AGateThatCheckedNothingDoesNotPass)
{
    const std::vector<ProcessHistory> one{{.pid = 7}};
    for (const char *kind : {"leak", "qp-error"}) {
        const RunReport clean{.command = {"app"}, .fail_on = {kind}, .processes = one};
        EXPECT_EQ(clean.status(), ExitStatus::done);
        EXPECT_TRUE(contains(report_junit(clean), R"(tests="2" failures="0")"));

        std::vector<RunReport> blind(3, clean);
        blind[0].processes.clear();
        blind[1].ending.left_children = true;
        blind[2].unfollowed = 1;
        for (RunReport &report : blind) {
            EXPECT_EQ(report.status(), ExitStatus::findings);
            EXPECT_TRUE(contains(report_junit(report), R"(tests="2" failures="1")"));
            EXPECT_TRUE(contains(report_junit(report), "thing was checked: "));
            report.fail_on.clear();
            EXPECT_EQ(report.status(), ExitStatus::done);
        }
    }
    EXPECT_EQ((RunReport{.fail_on = {"unfired-rule"}, .processes = one}.status()),
              ExitStatus::findings);
}

} // namespace
} // namespace dca
