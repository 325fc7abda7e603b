// SPDX-License-Identifier: GPL-2.0
// The parts of the load command that need no device.
#include "util/error.h"
#include "util/histogram.h"
#include "workload/payload.h"
#include "workload/protocol.h"
#include "workload/receive_plan.h"
#include "workload/schedule.h"
#include "workload/system_memory.h"

#include <gtest/gtest.h>

#include <set>
#include <sstream>

namespace dca::workload {
namespace {

using namespace std::chrono_literals;

std::vector<uint8_t> delivered(const Payload &payload, uint64_t key)
{
    const auto [offset, length] = payload.slice(key);
    const auto message = payload.text().subspan(offset, length);
    std::vector<uint8_t> buffer(message.begin(), message.end());
    buffer.resize(length + Payload::guard_bytes);
    return buffer;
}

TEST(Payload, AcceptsAMessageOnce)
{
    const Payload payload({});
    auto buffer = delivered(payload, 5);
    payload.consume(5, buffer);
    EXPECT_EQ(buffer, std::vector<uint8_t>(buffer.size()));
    EXPECT_THROW(payload.consume(5, buffer), Corruption);
}

TEST(Payload, NoticesAnyMissingByteAndAnyOverrun)
{
    const Payload payload({});
    const auto intact = delivered(payload, 5);
    for (size_t i = 0; i < intact.size(); i++) {
        auto buffer = intact;
        buffer[i] = i < payload.slice(5).length ? 0 : 1;
        EXPECT_THROW(payload.consume(5, buffer), Corruption) << i;
    }
}

TEST(Payload, NoticesAnotherMessage)
{
    const Payload payload({});
    for (auto buffer :
         {delivered(payload, message_key(1, 3)), delivered(payload, message_key(2, 2)),
          delivered(Payload({.seed = 2}), message_key(1, 2))})
        EXPECT_THROW(payload.consume(message_key(1, 2), buffer), Corruption);
}

TEST(Payload, UsesEverySizeInItsRange)
{
    const Payload payload({.min_size = 0, .max_size = 3});
    std::set<uint32_t> lengths;
    for (uint64_t key = 0; key < 100; key++)
        lengths.insert(payload.slice(key).length);
    EXPECT_EQ(lengths, (std::set<uint32_t>{0, 1, 2, 3}));
}

TEST(ReceivePlan, RegularReceivesHaveSteadyStrides)
{
    const ReceivePlan plan({.receives = 128});
    const size_t stride = plan.at(9, 1).offset - plan.at(9, 0).offset;
    for (uint32_t number = 1; number < 128; number++) {
        EXPECT_EQ(plan.at(9, number).wr_id, plan.at(9, 0).wr_id + number);
        EXPECT_EQ(plan.at(9, number).offset, plan.at(9, 0).offset + number * stride);
    }
    EXPECT_EQ(plan.at(9, 128).offset, plan.at(9, 0).offset);
}

TEST(ReceivePlan, RandomReceivesDifferAndStayInTheirBuffers)
{
    const Shape shape{.receives = 128, .random_receives = true};
    const ReceivePlan plan(shape);
    const size_t stride = plan.area_bytes() / plan.buffers();
    std::set<uint64_t> steps;
    for (uint32_t number = 0; number < 1000; number++) {
        const auto receive = plan.at(3, number);
        steps.insert(plan.at(3, number + 1).wr_id - receive.wr_id);
        EXPECT_LT(receive.buffer, plan.buffers());
        EXPECT_EQ(receive.offset / stride, receive.buffer);
        EXPECT_LE(receive.offset % stride + shape.max_size + Payload::guard_bytes, stride);
    }
    EXPECT_EQ(steps.size(), 1000);
}

TEST(ReceivePlan, OnlyDatagramBuffersGrowWithTheQps)
{
    EXPECT_LE(ReceivePlan({.qps = 100000, .receives = 128}).area_bytes(), 4 << 20);
    EXPECT_EQ(ReceivePlan({.qps = 100, .receives = 8, .srq = true}).buffers(), 8);
    EXPECT_EQ(ReceivePlan({.qps = 100, .receives = 8, .datagram = true}).buffers(), 800);
}

/// The QPs that send at that moment, up to `most`.
std::vector<uint32_t> turns(Schedule &schedule, Duration now, size_t most)
{
    std::vector<uint32_t> qps;
    for (; qps.size() < most && schedule.due(now); schedule.advance())
        qps.push_back(*schedule.due(now));
    return qps;
}

TEST(Schedule, BusyQpsTakeTurnsUntilEachHasSentItsMessages)
{
    Schedule schedule({.busy_percent = 25, .messages = 2}, 10);
    EXPECT_EQ(turns(schedule, 0s, 100), (std::vector<uint32_t>{0, 1, 2, 0, 1, 2}));
    EXPECT_TRUE(schedule.finished(0s));
}

TEST(Schedule, EndsWithItsDurationOrWithoutBusyQps)
{
    const Schedule schedule({.duration = 2s}, 4);
    EXPECT_FALSE(schedule.finished(1s));
    EXPECT_TRUE(schedule.finished(2s));
    EXPECT_FALSE(Schedule({.busy_percent = 0}, 4).due(0s));
}

TEST(Schedule, ChurnMovesOnAndWraps)
{
    Schedule schedule({.busy_percent = 40, .pattern = Pattern::churn, .period = 1s}, 5);
    EXPECT_EQ(turns(schedule, 1s, 2), (std::vector<uint32_t>{2, 3}));
    EXPECT_EQ(turns(schedule, 2s, 2), (std::vector<uint32_t>{4, 0}));
}

TEST(Schedule, APauseIsSilentAndEarnsNoMessages)
{
    Schedule schedule({.pattern = Pattern::bursts, .period = 1s, .rate = 8}, 1);
    EXPECT_EQ(turns(schedule, 500ms, 100).size(), 5);
    EXPECT_EQ(turns(schedule, 1500ms, 100).size(), 0);
    EXPECT_EQ(turns(schedule, 2500ms, 100).size(), 8);
}

TEST(Spec, ProcessesShareTheQpsAndDifferInSeed)
{
    const Spec spec{.shape = {.qps = 10}, .traffic = {.flush = 2}, .processes = 3};
    EXPECT_EQ(share_of(spec, 0).shape.qps, 4);
    EXPECT_EQ(share_of(spec, 2).shape.qps, 3);
    EXPECT_EQ(share_of(spec, 1).traffic.flush, 1);
    EXPECT_EQ(share_of(spec, 2).traffic.flush, 0);
    EXPECT_NE(share_of(spec, 0).shape.seed, share_of(spec, 1).shape.seed);
}

TEST(Spec, RefusesWhatCannotRun)
{
    EXPECT_NO_THROW(validate(Spec{}));
    for (const Spec &spec : std::vector<Spec>{{.shape = {.qps = 0}},
                                              {.shape = {.receives = 129}},
                                              {.shape = {.min_size = 1025}},
                                              {.shape = {.window = 0}},
                                              {.shape = {.datagram = true}},
                                              {.traffic = {.ops = {Op::send}}},
                                              {.traffic = {.busy_percent = 101}},
                                              {.traffic = {.period = 0s}},
                                              {.traffic = {.flush = 65}},
                                              {.processes = 65}})
        EXPECT_THROW(validate(spec), UsageError);
}

Words hello_words(const Hello &hello)
{
    return Message(Kind::hello).put(hello).words();
}

TEST(Protocol, CarriesAHello)
{
    const Words words = hello_words({3, 16, {.qps = 7, .srq = true, .seed = UINT64_MAX}});
    const Hello hello = Message(words).take_hello();
    EXPECT_EQ(hello.shape.seed, UINT64_MAX);
    EXPECT_EQ(hello_words(hello), words);
}

TEST(Protocol, RefusesATruncatedForeignOrImpossibleHello)
{
    Words words = hello_words({});
    for (auto end = words.begin(); end != words.end(); ++end)
        EXPECT_THROW(Message(Words(words.begin(), end)).take_hello(), Error);
    words[1]++;
    EXPECT_THROW(Message(words).take_hello(), Error);
    EXPECT_THROW(Message(hello_words({.processes = 0})).take_hello(), Error);
    EXPECT_THROW(Message(hello_words({.shape = {.window = 0}})).take_hello(), Error);
}

TEST(Protocol, RefusesAnUnknownOperation)
{
    EXPECT_THROW(Message(Kind::check).put(op_count).put(0).put(0).put(0).take_transfer(), Error);
}

TEST(Protocol, TextFitsAMessageAndCannotSteerATerminal)
{
    EXPECT_EQ(Message(Kind::failed).put_text("a\033b").take_text(), "a\\x1bb");
    EXPECT_EQ(Message(Kind::failed).put_text(std::string(9999, 'x')).words().size(),
              Link::max_words);
}

TEST(SystemMemory, CountsPerCpuPagesAndPageCacheAsFree)
{
    std::istringstream meminfo("MemTotal: 1000 kB\nMemFree: 500 kB\nMemAvailable: 600 kB\n"
                               "Active(file): 60 kB\nInactive(file): 40 kB\n");
    std::istringstream zoneinfo("Node 0, zone DMA32\n  pagesets\n    cpu: 0\n      count: 10\n"
                                "      high:  99\n    cpu: 1\n      count:    15\n");
    const SystemMemory memory = parse_system_memory(meminfo, zoneinfo, 4096);
    EXPECT_EQ(memory.used, 300 * 1024);
    EXPECT_EQ(memory.available, 700 * 1024);
}

TEST(SystemMemory, AMissingFigureIsNoZero)
{
    std::istringstream meminfo("MemTotal: 1000 kB\n");
    std::istringstream zoneinfo("count: 1\n");
    EXPECT_THROW(parse_system_memory(meminfo, zoneinfo, 4096), std::runtime_error);
}

TEST(Histogram, PercentilesAreWithinTwoPercent)
{
    std::array<Histogram, 2> halves;
    EXPECT_EQ(halves[0].percentile(50), 0);
    for (uint64_t value = 1; value <= 100000; value++)
        halves.at(value % 2).add(value);
    halves[0].merge(halves[1]);
    for (const double percent : {0.01, 1.0, 50.0, 99.9})
        EXPECT_NEAR(halves[0].percentile(percent), percent * 1000, percent * 20);
    EXPECT_EQ(halves[0].percentile(100), 100000);
    halves[0].add(UINT64_MAX);
    EXPECT_EQ(halves[0].percentile(100), UINT64_MAX);
}

} // namespace
} // namespace dca::workload
