// SPDX-License-Identifier: GPL-2.0
#include "sources/dumps.h"

#include "sources/bundle.h"
#include "sources/dump_reader.h"
#include "sources/procfs.h"
#include "util/error.h"
#include "util/file.h"
#include "util/limits.h"
#include "util/text.h"
#include "util/units.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <set>

namespace dca {
namespace {

using dump::Key;
using dump::Record;
using dump::Reply;

constexpr uint64_t page_size = 64 * kilobyte;

Key all_of(const char *type)
{
    return {.type = type, .count1 = Key::all};
}

bool is_ours(const Device &device)
{
    return device.driver == drivers::dca && !device.directory.empty();
}

/// Nothing if the device has gone.
std::optional<std::string> request(const std::string &path, const Key &key)
{
    try {
        const Fd fd = open_file(path, O_RDWR);
        write_all(fd,
                  fmt::format("{} {} {} {} {} {}", key.type, key.index1, key.index2, key.count1,
                              key.count2, page_size),
                  path);
        return read_all(fd, path);
    } catch (const SystemError &error) {
        if (error.denied())
            throw Error(error.what(), "It takes root, and a kernel that is not locked down.");
        if (!error.gone() && error.code() != EIO)
            throw;
        return std::nullopt;
    }
}

bool matches(const Record &record, const Key &key)
{
    if (!record.type->index1.empty() &&
        (key.count1 != 0 ? record.index() < key.index1 : record.index() != key.index1))
        return false;
    const uint64_t slot = record.number(record.type->index2);
    return key.count2 == 0 || (slot >= key.index2 && slot - key.index2 < key.count2);
}

void add(std::vector<Record> &records, std::vector<Record> more)
{
    records.insert(records.end(), std::make_move_iterator(more.begin()),
                   std::make_move_iterator(more.end()));
}

void add_problems(Evidence &evidence, const Dumper &dumper)
{
    evidence.problems.insert(evidence.problems.end(), dumper.problems().begin(),
                             dumper.problems().end());
}

Evidence no_evidence(const Source &source)
{
    Evidence evidence{.cluster = source.cluster()};
    if (source.live())
        evidence.has_exited = [](Pid pid) { return !process_command(pid); };
    return evidence;
}

/// Adds the contexts of one type, but of those that wait for nothing only the first so many: a
/// million would take a gigabyte. Returns the error that ended the reading, if one did.
std::optional<std::string> read_contexts(Dumper &dumper, const char *type, Evidence &evidence)
{
    constexpr uint32_t batch = 4096;
    uint64_t quiet = 0;

    for (Key key{.type = type, .count1 = batch};;) {
        Reply reply = dumper.look(key);
        for (Record &context : reply.records) {
            key.index1 = static_cast<uint32_t>(context.index() + 1);
            if (is_waiting(context) || ++quiet <= limits::quiet_contexts)
                evidence.contexts.push_back(std::move(context));
            else if (quiet == limits::quiet_contexts + 1 && context.is("FULL_QPC"))
                evidence.gaps.push_back({fmt::format(
                    "{}: every wait is found, but idle connections only among the first {} QPs",
                    context.device(), limits::quiet_contexts)});
        }
        if (!reply.errors.empty())
            return reply.errors.front();
        if (reply.records.empty())
            return std::nullopt;
    }
}

} // namespace

Dumper::Dumper(const Source &source, const Device &device)
    : name_(source.debugfs().locate(device.directory + "/dump")), live_(source.live())
{
    if (live_)
        return;
    bytes_ = source.debugfs().read(device.directory + "/dump").value_or("");
    if (!bytes_.empty())
        saved_ = take(bytes_);
}

Dumper::Dumper(std::string bytes, std::string name)
    : name_(std::move(name)), bytes_(std::move(bytes))
{
    saved_ = take(bytes_);
}

std::vector<Reply> Dumper::take(std::string_view bytes)
{
    dump::Dump decoded = dump::decode(bytes);
    for (const dump::Problem &problem : decoded.problems)
        problems_.push_back(fmt::format("{}, offset {}: {}", name_, problem.offset, problem.text));
    return std::move(decoded.replies);
}

Reply Dumper::select(const Key &key) const
{
    Reply result{.origin = std::make_shared<dump::Origin>(), .key = key};
    std::set<std::string> listed;
    bool is_ring = false;

    for (const Reply &reply : saved_) {
        for (const auto &type : reply.menu) {
            const bool wanted = equal_ignoring_case(type->name, key.type);
            const bool held = reply.key.type == type->name || !reply.records.empty();
            if (((wanted && held) || equal_ignoring_case(key.type, "menu")) &&
                listed.insert(type->name).second) {
                result.origin = reply.origin;
                result.menu.push_back(type);
                result.key.type = wanted ? type->name : result.key.type;
                is_ring = !type->index2.empty();
            }
        }
        std::copy_if(reply.records.begin(), reply.records.end(), std::back_inserter(result.records),
                     [&](const Record &record) {
                         return equal_ignoring_case(record.type->name, key.type) &&
                                matches(record, key);
                     });
    }

    if (result.menu.empty())
        result.errors.push_back(fmt::format("{} has no {}", name_, key.type));
    else if (result.records.empty() && key.count1 == 0 && key.index1 != 0 && !is_ring)
        result.errors.push_back(fmt::format("{} has no {} {}", name_, key.type, key.index1));
    return result;
}

Reply Dumper::ask(const Key &key)
{
    if (!live_)
        return select(key);

    if (const std::optional<std::string> bytes = request(name_, key)) {
        bytes_ += *bytes;
        if (std::vector<Reply> replies = take(*bytes); !replies.empty())
            return std::move(replies.front());
    }
    return {.origin = std::make_shared<dump::Origin>(),
            .key = key,
            .errors = {fmt::format("{} has gone", name_)}};
}

Reply Dumper::look(const Key &key)
{
    const size_t size = bytes_.size();
    Reply reply = ask(key);
    bytes_.resize(size);
    return reply;
}

std::vector<Reply> Dumper::follow(const Key &key)
{
    std::vector<Reply> replies{ask(key)};
    std::set<std::pair<std::string, uint32_t>> seen{{replies.front().key.type, key.index1}};

    for (size_t i = 0; i < replies.size(); i++) {
        std::vector<dump::Reference> references;
        for (const Record &record : replies[i].records)
            references.insert(references.end(), record.references.begin(), record.references.end());

        for (const dump::Reference &reference : references) {
            if (!seen.emplace(reference.type, reference.index).second)
                continue;
            // It may have been destroyed meanwhile, or not have been saved.
            if (Reply reply = ask({reference.type, reference.index}); reply.errors.empty())
                replies.push_back(std::move(reply));
        }
    }
    return replies;
}

std::vector<Device> dca_devices(const Model &model)
{
    std::vector<Device> devices;
    std::copy_if(model.devices.begin(), model.devices.end(), std::back_inserter(devices), is_ours);
    if (devices.empty())
        fail_for_lack_of("dumps or snapshots", model);
    return devices;
}

Dumper read_dump_file(const std::string &path)
{
    const std::string name = path == "-" ? "standard input" : path;
    std::string bytes = is_directory(path) ? "" : read_all(open_input(path), name);
    if (is_directory(path) || is_archive(bytes))
        throw Error(fmt::format("{} is {}, not a dump", name,
                                bytes.empty() ? "a directory" : "an archive or a compressed file"),
                    "Read a bundle with --from, and unpack a compressed dump first.");
    return {std::move(bytes), name};
}

Dumper read_snapshots(const Source &source, const Device &device)
{
    const std::string path = device.directory + "/snapshots";
    if (std::optional<std::string> bytes = source.debugfs().read(path))
        return {std::move(*bytes), source.debugfs().locate(path)};
    throw Error(fmt::format("there is no {}", source.debugfs().locate(path)));
}

std::string collect_dump(const Source &source, const Device &device)
{
    const std::string path = source.debugfs().locate(device.directory + "/dump");
    std::string bytes;
    const auto append = [&](const Key &key) {
        const std::string reply = request(path, key).value_or("");
        check_size(bytes.size() + reply.size(), path);
        bytes += reply;
    };
    for (const char *type : {"MENU", "FULL_EQC", "EQ_BUFF", "DROP_BUFF"})
        append({type});
    // Receive rings are left out: a busy server's are full, and would dwarf the rest.
    for (const char *type : {"FULL_QPC", "FULL_CQC", "FULL_SRQC", "MKEY", "SND_BUFF"})
        append(all_of(type));
    return bytes;
}

Evidence read_past(const Source &source, const std::vector<Device> &devices)
{
    Evidence evidence = no_evidence(source);
    for (const Device &device : devices) {
        if (!is_ours(device))
            continue;
        try {
            const Dumper snapshots = read_snapshots(source, device);
            add_problems(evidence, snapshots);
            for (const Reply &reply : snapshots.saved())
                add(evidence.snapshots, reply.records);

            Dumper dumper(source, device);
            add(evidence.drops, dumper.ask({"DROP_BUFF"}).records);
            add_problems(evidence, dumper);
        } catch (const Error &error) {
            evidence.gaps.push_back({error.what(), error.mend()});
            evidence.partial = true;
        }
    }
    return evidence;
}

Evidence read_present(const Source &source, const std::vector<Device> &devices)
{
    Evidence evidence = no_evidence(source);
    for (const Device &device : devices) {
        if (!is_ours(device))
            continue;
        Dumper dumper(source, device);
        for (const char *type : {"FULL_QPC", "FULL_CQC"}) {
            const std::optional<std::string> error = read_contexts(dumper, type, evidence);
            if (error && source.live()) {
                evidence.gaps.push_back({*error});
            } else if (error) {
                evidence.gaps.push_back({*error,
                                         "A copy of debugfs has no contexts; 'rdma-dca-stat bundle "
                                         "FILE' saves them."});
                evidence.partial = true;
                break;
            }
        }
        add(evidence.drops, dumper.ask({"DROP_BUFF"}).records);
        add_problems(evidence, dumper);
    }
    return evidence;
}

void read_far_ends(const Source &source, std::vector<Device> devices, Evidence &evidence)
{
    std::set<std::string> wanted;
    for (const Record &qp : evidence.snapshots) {
        if (qp.number("fault_cause") == 0)
            continue;
        if (const auto path = evidence.cluster.path(qp.device(), qp.text("dgid")))
            wanted.insert(path->far->device);
    }
    std::erase_if(devices, [&](const Device &device) { return !wanted.contains(device.name); });
    evidence.far_ends = read_present(source, devices).contexts;
}

} // namespace dca
