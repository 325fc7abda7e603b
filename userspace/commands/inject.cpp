// SPDX-License-Identifier: GPL-2.0
// inject
#include "commands/commands.h"
#include "sources/injector.h"
#include "util/text.h"
#include "views/rules.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace dca {
namespace {

using namespace std::chrono_literals;

/// What the kernel keeps of a program's name.
constexpr size_t command_length = 15;
constexpr size_t hits_shown = 5;
constexpr std::chrono::milliseconds usual_delay = 100ms;

/// "0.02" or "2%"
uint64_t parse_chance(std::string_view word)
{
    const bool percent = word.ends_with('%');
    const double share =
        percent ? parse_real(word.substr(0, word.size() - 1)) / 100 : parse_real(word);
    const double chance = std::round(share * certain);
    if (chance < 1 || chance > certain)
        throw UsageError(fmt::format("'{}' is not a probability above 0 and at most 1", word));
    return static_cast<uint64_t>(chance);
}

/// "write", "rdma-write" and "IBV_WR_RDMA_WRITE" are all RDMA_WRITE.
std::string parse_opcode(std::string_view word)
{
    const std::vector<std::string> names{"SEND",
                                         "SEND_WITH_IMM",
                                         "SEND_WITH_INV",
                                         "RDMA_WRITE",
                                         "RDMA_WRITE_WITH_IMM",
                                         "RDMA_READ",
                                         "ATOMIC_CMP_AND_SWP",
                                         "ATOMIC_FETCH_AND_ADD",
                                         "ATOMIC_WRITE",
                                         "FLUSH",
                                         "LOCAL_INV",
                                         "BIND_MW",
                                         "REG_MR"};
    std::string given = upper(word);
    std::ranges::replace(given, '-', '_');
    for (const std::string &name : names) {
        if (given == name || given == "IBV_WR_" + name || "RDMA_" + given == name)
            return name;
    }
    throw UsageError(fmt::format("'{}' is no opcode of a send request", printable(word)),
                     fmt::format("The opcodes are: {}.", lower(join(names, ", "))));
}

class InjectCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "inject";
        spec.summary = "Arm a fault for a program to meet; list or clear the rules";
        spec.reads_bundles = true;

        Option &action = spec.option("FAULT", "", "A fault, or what to do", action_);
        action.required = true;
        action.choices = {"drop",          "drop-ack", "duplicate",  "delay",      "rnr",
                          "remote-access", "qp-error", "cq-overrun", "alloc-fail", "port-down",
                          "device-remove", "list",     "clear"};
        spec.option("RULE", "", "For list and clear: only the rule with this number", id_);
        describe_selectors(spec);
        describe_timing(spec);

        spec.examples = {
            {"inject qp-error --comm app --nth 100", "fail the QP of app's 100th request"},
            {"inject drop --probability 2% --seed 7", "lose packets, the same ones each time"},
            {"inject port-down -d dca0 --for 2s", "take the port down now"},
            {"inject list", "what has fired, and where"}};
    }

    void describe_selectors(Spec &spec)
    {
        spec.option("--comm", "NAME", "Only processes with this name", terms_.command);
        spec.custom("--qp", "QPN", "Only this QP",
                    [this](const std::string &word) { terms_.qpn = parse_qpn(word); });
        spec.custom("--opcode", "OPCODE", "Only these requests, such as send or rdma_write",
                    [this](const std::string &word) { terms_.opcode = parse_opcode(word); });
        spec.option("--wr-id", "N", "Only send requests with this wr_id", terms_.wr_id);
        spec.option("--object", "KIND", "What alloc-fail refuses", terms_.object).choices = {
            object_kinds.begin(), object_kinds.end()};
    }

    void describe_timing(Spec &spec)
    {
        spec.option("--nth", "N", "Fire first on the Nth match", terms_.nth);
        spec.option("--count", "N", "Fire N times, 0 for ever (default 1; 0 with --probability)",
                    terms_.count);
        spec.custom("--probability", "P", "The chance that a match fires, as 0.02 or 2%",
                    [this](const std::string &word) { terms_.chance = parse_chance(word); });
        spec.option("--seed", "N", "Decides which matches those are (default: random)",
                    terms_.seed);
        spec.custom(
            "--for", "TIME", "How long port-down lasts, or delay (default 100ms)",
            [this](const std::string &word) {
                terms_.ms =
                    std::chrono::ceil<std::chrono::milliseconds>(parse_duration(word)).count();
            });
    }

    ExitStatus run(const Globals &globals) override
    {
        const bool is_fault = action_ != "list" && action_ != "clear";
        if (is_fault && id_)
            throw UsageError("a fault takes options, not a rule's number");
        // Whoever types a selector after "clear" does not mean every rule.
        if (!is_fault && (!format_terms(terms_).empty() || globals.pid || !globals.device.empty()))
            throw UsageError(fmt::format("'inject {}' takes a rule's number, or nothing", action_));

        const Source source(globals);
        if (is_fault)
            id_ = arm_rule(source, complete_terms(source, globals));
        if (action_ == "clear")
            clear(source, globals);
        else
            list(source, globals);
        return ExitStatus::done;
    }

    [[nodiscard]] Terms complete_terms(const Source &source, const Globals &globals) const
    {
        Terms terms = terms_;
        terms.fault = action_;
        terms.device = globals.device;
        terms.command = terms.command.substr(0, command_length);
        if (globals.pid == kernel_pid && !terms.command.empty())
            throw UsageError("the kernel is not a process with a name", "Leave out --comm.");
        if (globals.pid == kernel_pid)
            terms.command = "kernel";
        else
            terms.pid = globals.pid;

        if (action_ == "port-down" && !terms.ms)
            throw UsageError("port-down needs --for", "Say how long it lasts, as in '--for 2s'.");
        if (action_ == "delay" && !terms.ms)
            terms.ms = usual_delay.count();
        if (terms.chance && !terms.seed)
            terms.seed = std::random_device()();
        if (source.live())
            check_device(source, terms);
        return terms;
    }

    /// Each device has a QP 17, and nobody means to lose whichever device comes first.
    static void check_device(const Source &source, const Terms &terms)
    {
        const Model model = source.try_read({});
        if (!terms.device.empty())
            source.require_device(model);

        const bool owned = terms.pid || !terms.command.empty();
        const bool needs_one =
            terms.qpn || terms.fault == "port-down" || terms.fault == "device-remove";
        if (needs_one && !owned &&
            std::ranges::count(model.devices, drivers::dca, &Device::driver) > 1)
            throw UsageError("there are several dca devices", "Name one with --device.");
    }

    [[nodiscard]] Rules read_chosen(const Source &source) const
    {
        Rules chosen = read_rules(source);
        std::erase_if(chosen.rules, [this](const Rule &rule) { return id_ && rule.id != id_; });
        if (id_ && chosen.rules.empty())
            throw Error(fmt::format("there is no rule {}", *id_),
                        "'rdma-dca-stat inject list' shows the rules.");
        return chosen;
    }

    void list(const Source &source, const Globals &globals) const
    {
        const Rules chosen = read_chosen(source);
        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                json.field("hooks_enabled", chosen.hooks_enabled);
                json.objects("rules", chosen.rules,
                             [&](const Rule &rule) { write_rule(json, rule); });
            });
            return;
        }
        if (chosen.rules.empty())
            print("no rules\n");
        for (const Rule &rule : chosen.rules)
            write_out(describe_rule(rule, id_ ? SIZE_MAX : hits_shown));
    }

    void clear(const Source &source, const Globals &globals) const
    {
        const size_t count = read_chosen(source).rules.size();
        clear_rules(source, id_);
        if (globals.json) {
            JsonWriter json;
            json.object([&] { json.field("cleared", count); });
        } else {
            print("cleared {}\n", plural(count, "rule"));
        }
    }

    std::string action_;
    Figure id_;
    Terms terms_;
};

} // namespace

void add_inject_commands(Commands &commands)
{
    add_commands<InjectCommand>(commands);
}

} // namespace dca
