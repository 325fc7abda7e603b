// SPDX-License-Identifier: GPL-2.0
#include "top/qp_report.h"

#include "sources/dumps.h"
#include "sources/netlink.h"
#include "util/error.h"
#include "util/text.h"
#include "views/dump.h"

#include <algorithm>
#include <utility>

namespace dca {
namespace {

using Fields = std::vector<std::pair<std::string, std::string>>;

/// A title, then names and values in as many columns as fit.
void add_section(Frame &frame, const char *title, const Fields &fields, size_t width)
{
    if (fields.empty())
        return;
    constexpr size_t cell = 26; // A long field takes several.
    frame.push_back({{title, Role::title}});
    size_t used = width;
    for (const auto &[name, value] : fields) {
        const std::string label = printable(fmt::format("  {} ", name));
        std::string text = printable(value);
        const size_t cells = display_width(label) + display_width(text);
        if (used + cells > width) {
            frame.emplace_back();
            used = 0;
        }
        text.append((cell - cells % cell) % cell, ' ');
        used += display_width(label) + display_width(text);
        frame.back().push_back({label, Role::hint});
        frame.back().push_back({text});
    }
}

void add_diagnosis(Frame &frame, const char *title, const Diagnosis &diagnosis, size_t width)
{
    frame.push_back({{title, Role::title}});
    for (const std::string &line : diagnosis.lines()) {
        for (const std::string &part : wrap(line, width - std::min<size_t>(width, 2)))
            frame.push_back({{"  " + part, Role::bad}});
    }
}

/// Our devices dump a whole context, and others have what netlink adds for their driver.
Fields read_context(const Source &source, const Device &device, uint32_t qpn, Frame &frame,
                    size_t width)
{
    using namespace std::chrono_literals;

    if (device.driver == drivers::dca && !device.directory.empty()) {
        const Evidence evidence{.contexts = Dumper(source, device).ask({"FULL_QPC", qpn}).records};
        for (const Diagnosis &wait : find_waits(evidence, 1s))
            add_diagnosis(frame, "Waiting", wait, width);
        return evidence.contexts.empty() ? Fields() : record_fields(evidence.contexts.front());
    }
    return source.live() && device.index ? Netlink(device.network).qp_details(*device.index, qpn)
                                         : Fields();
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

Frame report_qp(const Source &source, const Monitor &monitor,
                const std::vector<Diagnosis> &failures, const Target &target, size_t width)
{
    const Device *device = monitor.model().find_device(target.device);
    const Qp *qp = device != nullptr ? find_qp(device->qps, target.qpn.value_or(0)) : nullptr;
    Frame frame{{{printable(fmt::format("{} QP {}, {}", target.device, target.qpn.value_or(0),
                                        qp != nullptr ? monitor.model().describe_process(qp->pid)
                                                      : "which has gone")),
                  Role::heading}}};

    // An earlier QP may have had this number.
    const auto failure =
        std::find_if(failures.rbegin(), failures.rend(), [&](const Diagnosis &each) {
            return each.device() == target.device && each.qpn() == target.qpn &&
                   (qp == nullptr || each.pid() == qp->pid);
        });
    if (failure != failures.rend())
        add_diagnosis(frame, "Why", *failure, width);
    if (qp == nullptr) {
        if (failure != failures.rend())
            add_section(frame, "Context when it failed", record_fields(failure->context), width);
        return frame;
    }

    Fields context;
    try {
        context = read_context(source, *device, qp->qpn, frame, width);
    } catch (const Error &error) {
        frame.push_back({{printable(error.what()), Role::bad}});
    }
    add_section(frame, "State", state_fields(*qp, monitor.traffic(*device, *qp)), width);
    add_section(frame, "Counters", counter_fields(*device, *qp), width);
    add_section(frame, "Context", context, width);
    return frame;
}

} // namespace dca
