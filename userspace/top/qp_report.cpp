// SPDX-License-Identifier: GPL-2.0
#include "top/qp_report.h"

#include "sources/netlink.h"
#include "util/error.h"
#include "util/text.h"

namespace dca {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

/// A title, then names and values in as many columns as fit.
void add_section(Frame &frame, const char *title, const Fields &fields, size_t width)
{
    if (fields.empty())
        return;
    size_t name_width = 0;
    size_t value_width = 0;
    for (const auto &[name, value] : fields) {
        name_width = std::max(name_width, name.size() + 1);
        value_width = std::max(value_width, value.size() + 1);
    }
    const size_t columns = std::max<size_t>(1, width / (name_width + value_width + 2));

    frame.push_back({{title, Role::title}});
    for (size_t i = 0; i < fields.size(); i++) {
        if (i % columns == 0)
            frame.emplace_back();
        frame.back().push_back(
            {printable(fmt::format("  {:<{}}", fields[i].first, name_width)), Role::hint});
        frame.back().push_back({printable(fmt::format("{:<{}}", fields[i].second, value_width))});
    }
}

Fields state_fields(const Qp &qp, const Traffic &traffic)
{
    Fields fields;
    const auto add = [&](const char *name, const Cell &cell, Kind kind) {
        if (cell.known())
            fields.emplace_back(name, cell_text(cell, kind, true));
    };
    add("type", qp.type, Kind::text);
    add("verbs", qp.verbs_state, Kind::text);
    add("peer", qp.peer_qpn, Kind::id);
    add("pages", qp.state, Kind::text);
    add("rings", qp.size, Kind::bytes);
    add("held", qp.held, Kind::bytes);
    add("tx/s", traffic.tx_bytes, Kind::bytes);
    add("rx/s", traffic.rx_bytes, Kind::bytes);
    add("posts/s", traffic.requests, Kind::rate);
    return fields;
}

Fields counter_fields(const Device &device, const Qp &qp)
{
    Fields fields;
    for (size_t i = 0; i < qp.counters.size(); i++)
        fields.emplace_back(device.qp_counter_names[i], std::to_string(qp.counters[i]));
    return fields;
}

} // namespace

Frame report_qp(const Source &source, const Monitor &monitor, const Target &target, size_t width)
{
    const Device *device = monitor.model().find_device(target.device);
    const Qp *qp = device != nullptr ? find_qp(device->qps, target.qpn.value_or(0)) : nullptr;
    Frame frame{{{printable(fmt::format("{} QP {}, {}", target.device, target.qpn.value_or(0),
                                        qp != nullptr ? monitor.model().describe_process(qp->pid)
                                                      : "which has gone")),
                  Role::heading}}};
    if (qp == nullptr)
        return frame;

    add_section(frame, "State", state_fields(*qp, monitor.traffic(*device, *qp)), width);
    add_section(frame, "Counters", counter_fields(*device, *qp), width);
    try {
        if (source.live() && device->index)
            add_section(frame, "Context", Netlink().qp_details(*device->index, qp->qpn), width);
    } catch (const Error &error) {
        frame.push_back({{printable(error.what()), Role::bad}});
    }
    return frame;
}

} // namespace dca
