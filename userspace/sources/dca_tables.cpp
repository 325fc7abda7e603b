// SPDX-License-Identifier: GPL-2.0
// The files that are tables of pools or QPs.
#include "sources/formats.h"
#include "sources/text_table.h"
#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

void parse_state(const LineReader &lines, std::string_view word, Qp &qp)
{
    constexpr std::string_view numbered = "attached-";

    qp.state = lower(word);
    if (qp.state.starts_with(numbered)) {
        qp.attachments = parse_figure(lines, "the attachment", word.substr(numbered.size()));
        qp.state = "attached";
    } else if (qp.state == "detached") {
        qp.held = qp.sq = qp.sge = qp.rq = 0;
    } else if (is_digit(word.front())) {
        lines.fail(fmt::format("State is the number '{}'", clip(word, 40)));
    }
}

/// A QPN can be handed out again while a live file is being read, so a repeat is not fatal.
void sort_and_drop_repeats(const LineReader &lines, std::vector<Qp> &qps, std::vector<Gap> &gaps)
{
    const auto before = [](const Qp &a, const Qp &b) { return a.qpn < b.qpn; };
    const auto same = [](const Qp &a, const Qp &b) { return a.qpn == b.qpn; };

    if (!std::is_sorted(qps.begin(), qps.end(), before))
        std::stable_sort(qps.begin(), qps.end(), before);
    const auto repeat = std::adjacent_find(qps.begin(), qps.end(), same);
    if (repeat == qps.end())
        return;
    gaps.push_back({fmt::format("{}: QP {} is listed twice; each QP's first row counts",
                                lines.name(), repeat->qpn)});
    qps.erase(std::unique(repeat, qps.end(), same), qps.end());
}

} // namespace

std::vector<Pool> parse_pools(LineReader &lines, std::vector<Gap> &gaps)
{
    // Loading is worked out again, since hns gets it wrong for pools above 1.6 GB.
    TextTable table(lines, {"PID", "Total", "Free"}, gaps);
    const auto pid = table.column("PID");
    const auto total = table.column("Total");
    const auto free = table.column("Free");
    const auto clean = table.find("Clean");

    std::vector<Pool> pools;
    while (table.next_row()) {
        Pool pool{.pid = table.pid(pid), .total = table.bytes(total), .free = table.bytes(free)};
        if (pool.free > pool.total)
            lines.fail("Free is more than Total");
        if (clean)
            pool.clean_blocks = table.number(*clean);
        pools.push_back(pool);
    }
    return pools;
}

std::vector<Qp> parse_qps(LineReader &lines, std::vector<Gap> &gaps)
{
    TextTable table(lines, {"QPN", "Size", "PID", "State"}, gaps);
    const auto qpn = table.column("QPN");
    const auto size = table.column("Size");
    const auto pid = table.column("PID");
    const auto state = table.column("State");

    std::vector<Qp> qps;
    while (table.next_row()) {
        Qp &qp = qps.emplace_back();
        qp.qpn = table.qpn(qpn);
        qp.size = table.bytes(size);
        qp.pid = table.pid(pid);
        parse_state(lines, table.word(state), qp);
    }
    sort_and_drop_repeats(lines, qps, gaps);
    return qps;
}

void parse_attached_qps(LineReader &lines, std::vector<Qp> &qps, std::vector<Gap> &gaps)
{
    TextTable table(lines, {"QPN", "Total"}, gaps);
    const auto qpn = table.column("QPN");
    const std::initializer_list<std::pair<std::optional<TextTable::Column>, Figure Qp::*>> sizes{
        {table.find("Total"), &Qp::held},
        {table.find("SQ"), &Qp::sq},
        {table.find("SGE"), &Qp::sge},
        {table.find("RQ"), &Qp::rq}};

    Qp unlisted; // It came after dca/qp was read.
    while (table.next_row()) {
        Qp *listed = find_qp(qps, table.qpn(qpn));
        Qp &qp = listed != nullptr ? *listed : unlisted;
        for (const auto &[column, figure] : sizes)
            qp.*figure = column ? Figure(table.bytes(*column)) : std::nullopt;
        if (qp.state == "detached" && qp.held > 0U) // It attached since.
            qp.state = "attached";
    }
}

std::vector<Qp> parse_qp_states(LineReader &lines, std::vector<Gap> &gaps)
{
    TextTable table(lines, {"QPN", "PID", "Type", "State", "Peer", "MTU"}, gaps);
    const auto qpn = table.column("QPN");
    const auto pid = table.column("PID");
    const auto type = table.column("Type");
    const auto state = table.column("State");
    const auto peer = table.column("Peer");
    const auto mtu = table.column("MTU");

    std::vector<Qp> qps;
    while (table.next_row()) {
        Qp &qp = qps.emplace_back();
        qp.qpn = table.qpn(qpn);
        qp.pid = table.pid(pid);
        qp.type = table.word(type);
        qp.verbs_state = table.word(state);
        if (const uint32_t peer_qpn = table.qpn(peer))
            qp.peer_qpn = peer_qpn;
        qp.path_mtu = table.number(mtu);
    }
    sort_and_drop_repeats(lines, qps, gaps);
    return qps;
}

void parse_qp_counters(LineReader &lines, Device &device, std::vector<Gap> &gaps)
{
    TextTable table(lines, {"QPN", "PID"}, gaps);
    const auto qpn = table.column("QPN");
    const auto pid = table.column("PID");

    // Every other column is a counter, if the first row has a number in it.
    std::vector<TextTable::Column> columns;
    for (bool first = true; table.next_row(); first = false) {
        for (TextTable::Column i = 0; first && i < table.width(); i++) {
            if (i != qpn && i != pid && is_digit(table.word(i).front())) {
                columns.push_back(table.column(table.name(i)));
                device.qp_counter_names.push_back(lower(table.name(i)));
            }
        }

        std::vector<uint64_t> values;
        values.reserve(columns.size());
        for (const auto column : columns)
            values.push_back(table.number(column));
        if (Qp *qp = find_qp(device.qps, table.qpn(qpn)))
            qp->counters = std::move(values);
    }
}

} // namespace dca
