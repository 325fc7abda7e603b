// SPDX-License-Identifier: GPL-2.0
#include "top/overview.h"

#include "util/text.h"
#include "util/units.h"
#include "views/summary.h"

#include <cmath>

namespace dca {
namespace {

struct Gauge {
    const char *label;
    const History &history;
    std::string (*format)(double);
};

/// "Held      1.2 MB ▁▂▃▅▇  max 3.0 MB", in exactly `width` cells if that is enough.
void add_gauge(Line &line, const Gauge &gauge, size_t width, bool unicode)
{
    constexpr size_t text_cells = 30;
    const size_t cells = width - std::min(width, text_cells + 1);
    const std::optional<double> &latest = gauge.history.latest();
    const std::string graph = gauge.history.graph(cells, unicode);

    line.push_back({fmt::format("{:<6}", gauge.label), Role::title});
    line.push_back({fmt::format("{:>10} ", latest ? gauge.format(*latest) : "-")});
    line.push_back({std::string(cells - display_width(graph), ' ') + graph, Role::graph});
    line.push_back(
        {fmt::format("{:<14}", latest ? " max " + gauge.format(gauge.history.peak()) : ""),
         Role::hint});
}

std::string per_second(double count)
{
    return format_count(count) + "/s";
}

Line title_line(const Model &model, std::string_view clock, size_t width)
{
    std::vector<std::string> devices;
    for (const Device &device : model.devices) {
        const bool down = !device.ports.empty() && device.ports.front().state != "ACTIVE";
        devices.push_back(device.name + (down ? " (down)" : ""));
    }
    const std::string name = "rdma-dca-stat top  ";
    const size_t room = width - std::min(width, name.size() + clock.size() + 1);
    const std::string list(clip(printable(join(devices, ", ")), room));
    return {{name, Role::title},
            {list + std::string(room - display_width(list) + 1, ' ')},
            {std::string(clock), Role::hint}};
}

Line qp_line(const Monitor &monitor)
{
    std::map<std::string, uint64_t> states;
    for (const Device &device : monitor.model().devices) {
        for (const auto &[state, count] : device.qps_by_state())
            states[state] += count;
    }
    Line line{{printable(describe_qps(states))}};

    const double held = monitor.totals().held.latest().value_or(0);
    if (const double saved = monitor.totals().saved.latest().value_or(0); saved > 0)
        line.push_back(
            {fmt::format("  {:.1f}% saved", std::floor(1000 * saved / (saved + held)) / 10),
             Role::good});
    return line;
}

} // namespace

Frame draw_overview(const Monitor &monitor, std::string_view clock, size_t width, bool unicode)
{
    const Monitor::Totals &totals = monitor.totals();
    const std::initializer_list<std::pair<Gauge, Gauge>> gauges{
        {{"Held", totals.held, format_size}, {"Saved", totals.saved, format_size}},
        {{"Tx/s", totals.tx_bytes, format_size}, {"Rx/s", totals.rx_bytes, format_size}},
        {{"Attach", totals.attaches, per_second}, {"Detach", totals.detaches, per_second}}};

    Frame frame{title_line(monitor.model(), clock, width), qp_line(monitor)};
    for (const auto &[left, right] : gauges) {
        Line &line = frame.emplace_back();
        add_gauge(line, left, width / 2, unicode);
        add_gauge(line, right, width / 2, unicode);
    }
    return frame;
}

} // namespace dca
