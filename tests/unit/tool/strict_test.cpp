// SPDX-License-Identifier: GPL-2.0
// Strict mode's files, and the module's notes and connections.
#include "model/run_report.h"
#include "sources/note_records.h"
#include "sources/strict_files.h"

#include <gmock/gmock.h>

namespace dca {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename Parsed>
Parsed parse_saved(Parsed (*parse)(LineReader &), std::string_view text)
{
    LineReader lines("file", text);
    return parse(lines);
}

constexpr std::string_view one_misuse =
    "notes kept=2048\n"
    "misuse dev=dca0 comm=app pid=9 time=5 count=3 what=sq-overflow detail=unpolled value=17 "
    "limit=16 object=qp num=17 operation=RDMA_WRITE wr_id=42 "
    "site=0x10\\0401\\040/my\\040dir/app\\012\n";

TEST(StrictFiles, EveryKnownNicParses)
{
    for (const auto &[name, text] : known_nics())
        EXPECT_FALSE(parse_saved(parse_caps, text).empty()) << name;
    EXPECT_EQ(parse_saved(parse_caps, known_nics().at("irdma")).at("max_inline_data"), 101U);
}

TEST(StrictFiles, ABadLimitIsNamedWithItsLine)
{
    for (const char *bad :
         {"max_sge = 4", "max_cqe = -1", "max_cqe = 4k", "srq = 2", "max_cqe", "uc = no"}) {
        EXPECT_THAT([&] { parse_saved(parse_caps, std::string("UC: No\r\n") + bad); },
                    ThrowsMessage<ParseError>(HasSubstr("file:2:")))
            << bad;
    }
    EXPECT_THROW(parse_saved(parse_caps, "# nothing\n"), ParseError);
}

TEST(Notes, FunctionsAndLinesSurviveInABundle)
{
    Notes notes = parse_saved(parse_notes, one_misuse);
    Site &site = notes.misuses.at(0).subject.site;
    EXPECT_EQ(describe_site(site), "app+0x10");

    site = {{"/my dir/app", 0x10, 1, "ibv_post_send", "/usr/include/infiniband/verbs.h", 3},
            {"/my dir/app", 0x10, 1, "operator ()", "/my dir/app.cpp", 40}};
    const Notes saved = parse_saved(parse_notes, std::string(one_misuse) + format_frames(notes));
    EXPECT_THAT(explain_misuse(saved.misuses.at(0)).text(),
                HasSubstr("RDMA WRITE wr_id 42 makes 17 outstanding in a send queue of 16:\n"
                          "  posted in operator () (app.cpp:40)\n"));
}

TEST(Notes, AnEmptyCopyIsNoAllClear)
{
    EXPECT_THROW(parse_saved(parse_notes, ""), ParseError);
    EXPECT_THROW(parse_saved(parse_connections, ""), ParseError);
}

TEST(Notes, AFindingThatLeftTheLogStillFailsTheGate)
{
    RunReport report{.fail_on = {"misuse"}, .seed = 1, .suppressions = {{"sq-*", "app"}}};
    report.notes = parse_saved(parse_notes, one_misuse);
    report.processes = {{.device = "dca0", .pid = 9, .misuses = 1, .preloaded = true}};
    EXPECT_EQ(report.status(), ExitStatus::done);
    report.processes[0].misuses = 2;
    EXPECT_EQ(report.status(), ExitStatus::findings);
    report.processes[0].misuses = 1;
    report.processes[0].lost_track = true;
    EXPECT_THAT(report.unchecked().at(0).summary, HasSubstr("lost track"));
}

TEST(Connections, ARequestTimesOutWithItsLastTry)
{
    Connection end{.local = "10.0.0.1:5",
                   .remote = "10.0.0.2:7",
                   .client = true,
                   .state = "requested",
                   .tries = 15,
                   .max_tries = 16};
    EXPECT_FALSE(end.ending());
    end.tries++;
    EXPECT_EQ(end.ending().value_or(Remark()).summary,
              "the connection from 10.0.0.1:5 to 10.0.0.2:7 timed out");
}

} // namespace
} // namespace dca
