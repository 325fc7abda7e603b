// SPDX-License-Identifier: GPL-2.0
#include "referee.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "execution.h"

namespace differential {
namespace {

// Emulated vector instructions make memcmp() several times slower than this.
bool same_memory(std::span<const uint8_t> a, std::span<const uint8_t> b)
{
    uint64_t difference = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < kArenaBytes; i += sizeof(uint64_t)) {
        uint64_t x = 0;
        uint64_t y = 0;
        std::memcpy(&x, a.data() + i, sizeof(x));
        std::memcpy(&y, b.data() + i, sizeof(y));
        difference |= x ^ y;
    }
    return difference == 0;
}

// Until it is polled, a datagram's header is in the arena, with its device's addresses.
bool memory_agrees(const Comparison &c)
{
    return c.step.polling == Polling::kLeave || same_memory(c.expected_memory, c.our_memory);
}

void print_steps(const Program &program, size_t from, size_t to)
{
    for (size_t i = from; i < to; ++i)
        fmt::print("  {:2}. {}\n", i + 1, describe(program.steps[i]));
}

void print_failure(const Program &program, uint64_t seed, size_t step)
{
    fmt::print("seed {} fails at step {}: {}\n", seed, step + 1, describe(program.setup));
    print_steps(program, 0, step + 1);
}

} // namespace

std::vector<RuleUse> all_rules()
{
    std::vector<RuleUse> uses;
    for (const auto rules : {error_rules(), queue_rules(), attribute_rules()})
        for (const Rule &rule : rules)
            uses.push_back({&rule});
    return uses;
}

Referee::Referee(const std::string &rxe, const std::string &ours, bool verbose)
    : rxe_(rxe), ours_(ours), barrier_(rxe_), verbose_(verbose)
{
}

Referee::Verdict Referee::judge(Comparison &c, std::string &listed)
{
    bool parted = false;

    if (c.expected == c.ours && memory_agrees(c))
        return Verdict::kSame;

    const std::array<int, 2> wakeups = c.expected.wakeups;
    for (RuleUse &use : rules_) {
        if (!use.rule->apply(c))
            continue;
        ++use.count;
        listed += fmt::format(" {}", use.rule->name);
        parted |= use.rule->then == Rule::kStop;
    }
    if (c.expected != c.ours || !memory_agrees(c))
        return Verdict::kDifferent;
    // A CQ that has woken on one device only is still armed on the other.
    return parted || wakeups != c.ours.wakeups ? Verdict::kParted : Verdict::kSame;
}

void Referee::count(const Outcome &outcome)
{
    ++totals_.steps;
    totals_.events += outcome.events.size() + outcome.wakeups[0] + outcome.wakeups[1];
    for (const QpOutcome &qp : outcome.qps)
        for (const auto *queue : {&qp.sends, &qp.receives})
            for (const Completion &completion : *queue)
                ++(completion.status == IBV_WC_SUCCESS ? totals_.successes : totals_.errors);
}

void Referee::print_outcomes(const Outcome &rxe, const Comparison &c,
                             const std::string &listed) const
{
    fmt::print("    {}: {}\n    {}: {}\n", rxe_.name, describe(rxe), ours_.name, describe(c.ours));
    if (!listed.empty())
        fmt::print("    listed:{}\n", listed);
}

void Referee::print_difference(const Comparison &c) const
{
    if (c.expected != c.ours)
        fmt::print("    expected of {}: {}\n", ours_.name, describe(c.expected));
    if (!memory_agrees(c)) {
        const auto [expected, ours] = std::ranges::mismatch(c.expected_memory, c.our_memory);
        fmt::print("    memory differs from offset {}: {:#04x} on {}, {:#04x} on {}\n",
                   ours - c.our_memory.begin(), *expected, rxe_.name, *ours, ours_.name);
    }
}

bool Referee::compare(const Program &program, uint64_t seed, size_t &done)
{
    Execution on_rxe(rxe_, barrier_, program.setup);
    Execution on_ours(ours_, barrier_, program.setup);
    std::array<ibv_qp_state, 2> states{};
    std::array<Arming, 2> armed{};

    for (Verdict verdict = Verdict::kSame; verdict == Verdict::kSame && done < program.steps.size();
         ++done) {
        const Step &step = program.steps[done];
        if (const auto *post = std::get_if<Post>(&step.action); post && post->facts.flaw != Flaw{})
            memory_before_.assign(rxe_.arena().begin(), rxe_.arena().end());
        if (const auto *arm = std::get_if<Arm>(&step.action))
            armed[arm->cq] =
                std::max(armed[arm->cq], arm->solicited_only ? Arming::kSolicited : Arming::kAny);
        if (verbose_)
            print_steps(program, done, done + 1);

        const Outcome rxe = on_rxe.run(step);
        const Outcome ours = on_ours.run(step);
        Comparison comparison{program.setup, step,          states, armed,       memory_before_,
                              ours,          ours_.arena(), rxe,    rxe_.arena()};
        std::string listed;

        count(ours);
        verdict = judge(comparison, listed);
        if (verdict == Verdict::kDifferent) {
            print_failure(program, seed, done);
            print_outcomes(rxe, comparison, listed);
            print_difference(comparison);
            return false;
        }
        if (verbose_)
            print_outcomes(rxe, comparison, listed);

        for (int i = 0; i < 2; ++i) {
            states[i] = ours.qps[i].state;
            armed[i] = ours.wakeups[i] > 0 ? Arming::kNone : armed[i];
        }
    }
    return true;
}

bool Referee::run(uint64_t seed)
{
    const Program program = generate(seed);
    size_t done = 0;

    if (verbose_)
        fmt::print("seed {}: {}\n", seed, describe(program.setup));
    try {
        return compare(program, seed, done);
    } catch (const std::runtime_error &error) {
        print_failure(program, seed, done);
        fmt::print("    {}\n", error.what());
        return false;
    }
}

} // namespace differential
