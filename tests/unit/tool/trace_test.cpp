// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include "model/trace_spans.h"
#include "sources/trace_reader.h"
#include "util/text.h"

namespace dca {
namespace {

class Trace : public ToolTest {
protected:
    [[nodiscard]] Result trace(std::vector<std::string> options,
                               const std::string &file = "traces/dca.txt") const
    {
        options.insert(options.begin(), {"trace", "--file", path(file)});
        return run_tool(std::move(options));
    }

    [[nodiscard]] Result trace_of(const std::string &text, std::vector<std::string> options) const
    {
        write("trace", text);
        return trace(std::move(options), "trace");
    }

    [[nodiscard]] uint64_t count(std::vector<std::string> options) const
    {
        options.insert(options.end(), {"-j", "--summary"});
        return trace(std::move(options)).json().at("events");
    }
};

/// An event of QP 17, `us` microseconds in.
std::string event(int us, const std::string &name, const std::string &fields)
{
    return "app-1 [000] 1." + std::to_string(1'000'000 + us).substr(1) + ": dca_" + name +
           ": dev=dca0 owner=1 qpn=17 " + fields + '\n';
}

std::string post(int us, int wr_id, bool signalled)
{
    return event(us, "sq_wqe",
                 "opcode=SEND wr_id=" + std::to_string(wr_id) +
                     (signalled ? " flags=0x2" : " flags=0x0"));
}

std::string completion(int us, int wr_id)
{
    return event(us, "cqe", "opcode=SEND status=SUCCESS wr_id=" + std::to_string(wr_id));
}

/// The spans of `text`, in microseconds.
std::vector<uint64_t> spans(const std::string &text, SpanMatcher &&matcher = SpanMatcher())
{
    LineReader lines("trace", text);
    TraceReader reader(lines);
    std::vector<uint64_t> lengths;
    while (const auto item = reader.next()) {
        if (const std::optional<Span> span = matcher.add(*std::get<const TraceEvent *>(*item)))
            lengths.push_back((span->end_ns - span->start_ns) / 1000);
    }
    return lengths;
}

TEST_F(Trace, EveryToolsLineGivesTheSameEvent)
{
    for (const char *head : {
             "  a b-2: [c]-812     [001] d..1.    93.434738: dca_sq_flush_cqe: ",
             "a b-2: [c]-812 [001] 93.434738: dca_sq_flush_cqe: ",
             "  a b-2: [c]-812     (    812) [001] d..1    93.434738: dca_sq_flush_cqe: ",
             "  a b-2: [c]-812     (-------) [001] d..1.   93.434738: dca_sq_flush_cqe: ",
             "  a b-2: [c]-812   [001]    93.434738000: dca_sq_flush_cqe:     ",
             "mine:       a b-2: [c]-812   [001]    93.434738: dca_sq_flush_cqe:     ",
             "a b-2: [c]-812     1d..1.    93.434738: dca_sq_flush_cqe:     ",
             "  a b-2: [c]   812 [001]    93.434738: rdma_dca:dca_sq_flush_cqe: ",
             "a b-2: [c]-812\t[001]\td..1.\t93.434738:\tdca_sq_flush_cqe:\t",
         }) {
        EXPECT_EQ(
            trace_of(std::string(head) + "SQ 0x11 flush head 0x47.", {"-j"}).out,
            R"({"time_ns":93434738000,"event":"dca_sq_flush_cqe","cpu":1,"task":"a b-2: [c]","tid":812,)"
            R"("device":null,"pid":null,"qpn":17,"ring":"SQ","head":71})"
            "\n")
            << head;
    }
}

TEST_F(Trace, ItsOwnListingReadsBack)
{
    const std::string listing = trace({}).out;
    EXPECT_TRUE(contains(listing, "    kworker/u4:1-31      [000]    93.434738: dca_sq_flush_cqe: "
                                  "SQ 0x11 flush head 0x47.\n"));
    EXPECT_EQ(trace_of(listing, {"-j"}).out, trace({"-j"}).out);
}

TEST_F(Trace, HnsFlushesAndLostEvents)
{
    const Result result = trace({"-j"}, "traces/hns.txt");
    EXPECT_TRUE(contains(result.out, R"("qpn":8,"ring":"SQ","head":46535})"));
    EXPECT_TRUE(contains(result.out, R"({"event":"lost","cpu":41,"count":12})"));
    EXPECT_TRUE(contains(result.out, R"("qpn":8,"ring":"RQ","head":0})"));
    EXPECT_TRUE(fails(result, 0, "the kernel lost 12 events"));

    EXPECT_TRUE(fails(trace_of("CPU:1 [LOST 5 EVENTS]\nCPU:0 [LOST EVENTS]\n", {}), 0,
                      "lost at least 6 events"));
    EXPECT_TRUE(fails(trace_of("# entries-in-buffer/entries-written: 10/250   #P:2\n", {}), 0,
                      "lost 240 events"));
}

TEST_F(Trace, Filters)
{
    EXPECT_EQ(count({}), 14U);
    EXPECT_EQ(count({"-d", "dca1"}), 2U);
    EXPECT_EQ(count({"-p", "900"}), 1U);
    EXPECT_EQ(count({"--qp", "18,33"}), 3U);
    EXPECT_EQ(count({"--qp", "17", "-e", "attach,async_event"}), 2U) << "SRQ 17 is not QP 17";
    EXPECT_EQ(count({"-e", "*_wqe", "-e", "dca_cqe"}), 4U);
    EXPECT_EQ(count({"-e", "flush", "-p", "812", "-d", "dca0"}), 2U)
        << "a flush is its QP's owner's";
    EXPECT_EQ(count({"-n", "3"}), 3U);
    EXPECT_TRUE(fails(trace({"-e", "atach"}), 2, "no event is named 'atach'"));
    EXPECT_TRUE(fails(trace({"-d", "hns_1"}, "traces/hns.txt"), 0,
                      "kept 2 events that may be another device's"));
}

TEST_F(Trace, SummaryTimes)
{
    const Json times = trace({"-j", "-s"}).rows("times");
    EXPECT_EQ(times.at(0).at("count"), 2U);
    EXPECT_EQ(times.at(0).at("max_ns"), 7000U);
    EXPECT_NEAR(static_cast<double>(times.at(0).at("p50_ns")), 5120, 103);
    EXPECT_EQ(times.at(1).at("max_ns"), 500'000'000U);
    EXPECT_EQ(times.at(2).at("max_ns"), 50'000U);
    EXPECT_EQ(trace({"-j", "-s", "-e", "drop"}).rows("times").at(0).at("max_ns"), nullptr);
}

TEST(Spans, RequestsArePairedWithTheirOwnCompletions)
{
    using Lengths = std::vector<uint64_t>;
    // Unsignalled requests with the same wr_id, as perftest posts them
    EXPECT_EQ(spans(post(0, 7, false) + post(10, 7, true) + post(20, 7, false) + post(30, 7, true) +
                    completion(35, 7) + completion(70, 7)),
              (Lengths{25, 40}));
    // sq_sig_all
    EXPECT_EQ(spans(post(0, 1, false) + post(10, 2, false) + completion(15, 1) + completion(30, 2)),
              (Lengths{15, 20}));
    // Posted before the trace began
    EXPECT_EQ(spans(post(0, 2, true) + completion(5, 1) + completion(9, 2)), Lengths{9});
    EXPECT_EQ(spans(post(0, 1, true) + event(1, "qp_state", "new=RESET") + post(10, 1, true) +
                    completion(12, 1)),
              Lengths{2});
    // Memory is bounded.
    EXPECT_EQ(spans(post(0, 1, true) + post(1, 2, true) + post(2, 3, true) + completion(5, 1) +
                        completion(6, 3),
                    SpanMatcher(2)),
              Lengths{4});
}

TEST_F(Trace, NothingIsPairedAcrossAGap)
{
    const Result result =
        trace_of(post(0, 1, true) + "CPU:0 [LOST 2 EVENTS]\n" + completion(900, 1), {"-j", "-s"});
    EXPECT_EQ(result.rows("times").at(2).at("count"), 0U);
}

TEST_F(Trace, BadLinesAreToldAndTheRestIsRead)
{
    for (const auto &[line, message] : std::vector<std::pair<std::string, std::string>>{
             {"a-1 [000] 1.5: dca_sq_flush_cqe: SQ 0x11 flush head 0x4", "does not read"},
             {"a-1 [000] 1.5: dca_sq_flush_cqe: SQ 0xzz flush head 0.", "'0xzz' for its qpn"},
             {"a-1 [000] 1.5: dca_attach: dev=dca0 owner=1 ring=SQ qpn=17 page=0", "has no ns"},
             {"a-1 [000] 8812345: dca_drop: dev=dca0", "not in seconds"},
             {"[000] 1.5: dca_drop: dev=dca0", "does not follow 'task-pid"},
             {"dca_drop: dev=dca0", "no task and time"},
         }) {
        const Result result =
            trace_of(post(0, 1, true) + line + '\n' + completion(1, 1), {"-j", "-s"});
        EXPECT_TRUE(fails(result, 1, "trace:2: ")) << line;
        EXPECT_TRUE(contains(result.err, message));
        EXPECT_EQ(result.json().at("events"), 2U);
    }
    EXPECT_TRUE(fails(trace({}, dca0 + "stats"), 1, "is not a trace"));
    EXPECT_TRUE(fails(run_tool({"trace", "-f", "/dev/zero"}), 1, "trace-cmd report"));
    EXPECT_TRUE(fails(trace_of("# tracer: nop\n#\n", {}), 0, "no event"));
}

TEST_F(Trace, PerfettoHasATrackPerQpSlicesAndPoolCounters)
{
    ASSERT_EQ(trace({"--perfetto", path("timeline.json")}).status, 0);
    const Json timeline = Json::parse(read("timeline.json"));
    std::map<std::string, std::vector<std::string>> names;
    for (const Json &item : timeline.at("traceEvents")) {
        const std::string phase = item.at("ph");
        names[phase].push_back(phase == "M" ? item.at("args").at("name") : item.at("name"));
    }
    EXPECT_EQ(join(names["M"], ","),
              "ib_send_bw,dca0 QP 17,dca0,dca0 QP 18,my app-2-x,dca1,kernel,dca1 QP 33");
    EXPECT_EQ(join(names["b"], ","), "dca0 QP 17 requests,dca0 QP 17 SQ pages");
    EXPECT_EQ(names["e"], names["b"]);
    EXPECT_EQ(join(names["C"], ","), "dca0 pool");
    EXPECT_EQ(names["i"].size(), 14U);
}

TEST_F(Trace, PerfettoKeepsNanosecondsAndGivesASliceItsFields)
{
    const std::string text = post(0, 1, true) + "app-1 [000] 1.000002500: dca_cqe: dev=dca0 " +
                             "owner=1 qpn=17 wr_id=1 opcode=SEND status=SUCCESS length=8\n";
    const std::string timeline = trace_of(text, {"--perfetto", "-"}).out;
    EXPECT_TRUE(contains(timeline, R"(requests","pid":1,"ts":1000000,)"));
    EXPECT_TRUE(contains(timeline, R"(requests","pid":1,"ts":1000002.5,)"));
    EXPECT_TRUE(contains(timeline, R"({"local":"1"},"args":{"wr_id":"1","opcode":"SEND",)"
                                   R"("status":"SUCCESS","length":8}})"));
}

TEST_F(Trace, AFieldIsAJsonNumberHoweverItWasWritten)
{
    const std::string fields = "a=0 b=007 c=0x10 d=18446744073709551615 e=18446744073709551616 f=";
    EXPECT_TRUE(contains(trace_of(event(0, "later", fields), {"--json"}).out,
                         R"("a":0,"b":7,"c":16,"d":18446744073709551615,)"
                         R"("e":"18446744073709551616","f":"")"));
}

TEST_F(Trace, PerfettoDestroysNothing)
{
    EXPECT_TRUE(fails(trace({"--perfetto", path("traces/dca.txt")}), 2, "would overwrite"));
    write("timeline.json", "old");
    EXPECT_EQ(trace({"--perfetto", path("timeline.json")}, dca0 + "stats").status, 1);
    EXPECT_EQ(read("timeline.json"), "old");
}

TEST_F(Trace, ANulCostsOnlyItsOwnLine)
{
    const std::string damaged = replaced(post(1, 2, true), "opcode", {"op\0ode", 6});
    const std::string twice = damaged + damaged;
    for (const std::string &text : {damaged + post(0, 1, true), post(0, 1, true) + twice}) {
        const Result result = trace_of(text + completion(2, 1), {"-j", "-s"});
        EXPECT_TRUE(fails(result, 1, "has a NUL byte"));
        EXPECT_EQ(result.json().at("events"), 2);
    }
    EXPECT_TRUE(fails(trace({}, "bundles/version-1.tar.gz"), 1, "read a bundle with --from"));
}

TEST_F(Trace, AnEmptyFileIsCalledSo)
{
    EXPECT_TRUE(fails(trace_of("", {"--summary"}), 0, "trace is empty"));
    EXPECT_TRUE(fails(trace_of("# tracer: nop\n", {"--summary"}), 0, "no event"));
}

TEST_F(Trace, OtherTraceOptionsAreReadOrNamed)
{
    for (const char *time : {"1500us+", "1500us "}) {
        const Json event =
            trace_of(std::string("app-812   1d..1. ") + time + ": dca_drop: dev=dca0", {"-j"})
                .json();
        EXPECT_EQ(event.at("time_ns"), 1'500'000);
        EXPECT_EQ(event.at("cpu"), 1);
    }
    EXPECT_TRUE(fails(trace_of(event(0, "drop", "reason=0x3 (3)"), {}), 1, "option 'fields' off"));
}

TEST_F(Trace, AWrIdIsDecimalForPeople)
{
    const std::string text = event(0, "rq_wqe", "wr_id=0x2a length=8");
    EXPECT_TRUE(contains(trace_of(text, {}).out, "qpn=17 wr_id=42 length=8\n"));
    EXPECT_TRUE(contains(trace_of(text, {"--perfetto", "-"}).out, R"("wr_id":"42")"));
    EXPECT_EQ(trace_of(text, {"--json"}).json().at("wr_id"), "0x2a");
}

} // namespace
} // namespace dca
