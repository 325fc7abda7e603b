// SPDX-License-Identifier: GPL-2.0
#include "sources/notes.h"

#include "sources/bundle.h"
#include "sources/injector_records.h"
#include "sources/netlink.h"
#include "sources/note_records.h"
#include "sources/procfs.h"
#include "sources/symbols.h"

#include <fmt/core.h>

#include <set>

namespace dca {
namespace {

template <typename Parsed>
Parsed read_if_there(const Source &source, const char *file, Parsed (*parse)(LineReader &))
{
    const std::optional<std::string> text = source.debugfs().read(file);
    if (!text)
        return {};
    LineReader lines(source.debugfs().locate(file), *text);
    return parse(lines);
}

struct Destroyer {
    const char *waits_in, *verb, *needs;
};

const Destroyer *find_destroyer(const Site &stack)
{
    static constexpr std::array destroyers{
        Destroyer{"ibv_cmd_destroy_cq", "ibv_destroy_cq",
                  "each event from ibv_get_cq_event() has been given to ibv_ack_cq_events()"},
        Destroyer{"ibv_cmd_destroy_qp", "ibv_destroy_qp",
                  "each of the QP's asynchronous events has been given to ibv_ack_async_event()"},
        Destroyer{"ibv_cmd_destroy_srq", "ibv_destroy_srq",
                  "each of the SRQ's asynchronous events has been given to ibv_ack_async_event()"},
        Destroyer{"rdma_destroy_id", "rdma_destroy_id",
                  "each of the cm_id's events has been given to rdma_ack_cm_event()"},
    };
    for (const CallFrame &frame : stack) {
        for (const Destroyer &destroyer : destroyers) {
            if (frame.function == destroyer.waits_in)
                return &destroyer;
        }
    }
    return nullptr;
}

void add_unacknowledged(std::vector<Remark> &waits, const std::string &device, Pid pid)
{
    for (const Site &stack : read_stacks(pid, process_threads_waiting_in(pid, "futex"))) {
        const Destroyer *destroyer = find_destroyer(stack);
        if (destroyer == nullptr)
            continue;
        Remark &wait = waits.emplace_back(
            Remark{.kind = "unacknowledged",
                   .device = device,
                   .pid = pid,
                   .command = process_command(pid).value_or(""),
                   .summary = fmt::format("a thread is blocked in {}()", destroyer->verb),
                   .details = {fmt::format("that waits until {}", destroyer->needs)},
                   .site = stack});
        add_site(wait, "called", stack);
    }
}

} // namespace

Notes read_notes(const Source &source, const std::function<bool(const Note &)> &keep)
{
    Notes notes = read_if_there(source, test_files::notes, parse_notes);
    for (std::vector<Note> *log : notes.all())
        std::erase_if(*log, std::not_fn(keep));
    if (source.live())
        symbolise(notes);
    return notes;
}

Connections read_connections(const Source &source, const std::vector<Device> &devices)
{
    Connections connections = read_if_there(source, test_files::connections, parse_connections);
    if (!std::ranges::all_of(connections.ends,
                             [](const Connection &end) { return end.pid.has_value(); }))
        find_listeners(connections, read_cm_ids(source, devices));
    find_cuts(connections, source.cluster());
    return connections;
}

std::vector<CmId> read_cm_ids(const Source &source, const std::vector<Device> &devices)
{
    std::vector<CmId> ids;
    if (const std::string *saved = source.saved(bundle_paths::cm_ids)) {
        LineReader lines(bundle_paths::cm_ids, *saved);
        ids = parse_cm_ids(lines);
        std::erase_if(ids, [&](const CmId &id) {
            return std::ranges::find(devices, id.device, &Device::name) == devices.end();
        });
    }
    for (const Device &device : devices) {
        if (source.live() && device.index)
            Netlink(device.network).add_cm_ids(device, ids);
    }
    return ids;
}

std::vector<Remark> read_other_waits(const Source &source, const std::vector<Device> &devices,
                                     std::chrono::nanoseconds patience)
{
    std::vector<Remark> waits = find_unanswered(read_connections(source, devices), patience);
    std::set<Pid> seen;
    for (const Device &device : devices) {
        if (!source.live() || !device.index)
            continue;
        for (const Pid pid : Netlink(device.network).users(*device.index)) {
            if (seen.insert(pid).second)
                add_unacknowledged(waits, device.name, pid);
        }
    }
    return waits;
}

} // namespace dca
