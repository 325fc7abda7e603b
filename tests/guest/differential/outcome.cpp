// SPDX-License-Identifier: GPL-2.0
#include "outcome.h"

#include <fmt/core.h>

#include <cstring>

#include "names.h"

namespace differential {
namespace {

std::string completion_line(int qp, const char *queue, const Completion &completion)
{
    std::string line = fmt::format("\n      QP {} {} #{}: {}", qp, queue, completion.id,
                                   ibv_wc_status_str(completion.status));
    if (completion.status != IBV_WC_SUCCESS)
        return line;

    line += fmt::format(", opcode {} byte_len {} flags {:#x} immediate {:#x}", +completion.opcode,
                        completion.byte_len, completion.flags, completion.immediate);
    if (completion.header != Completion{}.header) {
        line += fmt::format(" from QP {} sl {} header ", completion.source, completion.sl);
        for (const uint8_t byte : completion.header)
            line += fmt::format("{:02x}", byte);
    }
    return line;
}

} // namespace

std::string describe(const Outcome &outcome)
{
    std::string lines =
        fmt::format("{}; QPs {} and {}", std::strerror(outcome.error),
                    state_name(outcome.qps[0].state), state_name(outcome.qps[1].state));

    for (const Value &value : outcome.values)
        lines += fmt::format("; {} {}", value.name, value.number);
    for (int i = 0; i < 2; ++i) {
        for (const Completion &completion : outcome.qps[i].sends)
            lines += completion_line(i, "send", completion);
        for (const Completion &completion : outcome.qps[i].receives)
            lines += completion_line(i, "receive", completion);
        if (outcome.wakeups[i] > 0)
            lines += fmt::format("\n      CQ {}: {} completion event", i, outcome.wakeups[i]);
    }
    for (const Event &event : outcome.events)
        lines +=
            fmt::format("\n      event on {}: {}", event.object, ibv_event_type_str(event.type));
    return lines;
}

} // namespace differential
