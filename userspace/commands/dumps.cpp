// SPDX-License-Identifier: GPL-2.0
// dump and snapshots
#include "sources/dumps.h"

#include "commands/commands.h"
#include "util/output_file.h"
#include "util/text.h"
#include "views/dump.h"

#include <algorithm>
#include <cctype>

namespace dca {
namespace {

using dump::Key;
using dump::Record;
using dump::Reply;

/// What both commands do with files.
struct Saving {
    std::string input;
    std::string output;

    void describe(Spec &spec)
    {
        spec.option("-f,--file", "FILE", "Read what was saved; '-' is standard input", input);
        spec.option("-o,--output", "FILE", "Save it in the kernel's format instead", output);
    }

    /// The one that --file names, or one from `open` for each device.
    template <typename Open>
    [[nodiscard]] std::vector<Dumper> dumpers(const Globals &globals, const Open &open) const
    {
        std::vector<Dumper> dumpers;
        if (!input.empty()) {
            if (!globals.from.empty())
                throw UsageError("--file and --from cannot go together");
            dumpers.push_back(read_dump_file(input));
            return dumpers;
        }
        const Source source(globals);
        for (const Device &device : dca_devices(source.read({})))
            dumpers.push_back(open(source, device));
        return dumpers;
    }

    void save(const std::vector<Dumper> &dumpers) const
    {
        AtomicFile file(output);
        for (const Dumper &dumper : dumpers)
            file.write(dumper.bytes());
        file.commit();
    }
};

/// Comes after whatever could be shown.
ExitStatus report_damage(const std::vector<Dumper> &dumpers)
{
    ExitStatus status = ExitStatus::done;
    flush_out();
    for (const Dumper &dumper : dumpers) {
        for (const std::string &problem : dumper.problems()) {
            warn(problem);
            status = ExitStatus::failed;
        }
    }
    return status;
}

bool is_chosen(const Record &record, const Globals &globals)
{
    return (globals.device.empty() || record.device() == globals.device) &&
           (!globals.pid || !record.has("pid") || record.number("pid") == *globals.pid);
}

class DumpCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "dump";
        spec.summary = "Contexts and rings of QPs, CQs, SRQs and memory keys";
        spec.reads_bundles = true;
        spec.option("SEGMENT", "SEGMENT", "What to dump: qp, cq, srq, mr, or any that 'menu' lists",
                    key_.type);
        spec.option("INDEX", "INDEX", "A QPN, CQN, SRQN or memory key (default: all)", index_);
        spec.option("--slot", "N", "Start at this slot of a ring, pending or not", slot_);
        spec.count("--slots", "Show this many slots (default: those pending, or 1 with --slot)",
                   key_.count2, 1);
        spec.flag("--no-follow", "Leave out what the object refers to", no_follow_);
        saving_.describe(spec);
        spec.examples = {{"dump FULL_QPC 17", "a QP with its rings and CQs"},
                         {"dump CQ_BUFF 2 --slots 16", "completions, polled or not"},
                         {"dump FULL_QPC -o qps.dump", "save every QP's context"},
                         {"dump --file qps.dump", "read that on any machine"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        check_key();
        std::vector<Dumper> dumpers = saving_.dumpers(
            globals, [](const Source &source, const Device &dev) { return Dumper(source, dev); });

        std::vector<Reply> replies;
        for (Dumper &dumper : dumpers) {
            std::vector<Reply> more = key_.type.empty() ? dumper.saved() : ask(dumper);
            std::move(more.begin(), more.end(), std::back_inserter(replies));
        }
        if (!key_.type.empty())
            keep_answers(replies, dumpers);

        if (saving_.output.empty())
            show(replies, globals);
        else
            saving_.save(dumpers);
        return report_damage(dumpers);
    }

    void check_key()
    {
        constexpr size_t longest_name = 31;
        if (key_.type.empty() && saving_.input.empty())
            key_.type = "MENU";
        if (key_.type.size() > longest_name ||
            !std::all_of(key_.type.begin(), key_.type.end(),
                         [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }))
            throw UsageError(fmt::format("'{}' cannot be a segment's name", key_.type), see_menu);

        for (const auto &[kind, type] : object_kinds_in_dumps) {
            if (equal_ignoring_case(key_.type, kind))
                key_.type = type;
        }
        key_.index1 = index_.value_or(0);
        key_.index2 = slot_.value_or(0);
        if (slot_ && key_.count2 == 0)
            key_.count2 = 1;
    }

    [[nodiscard]] bool takes_index(const Reply &menu) const
    {
        return std::any_of(menu.menu.begin(), menu.menu.end(), [&](const auto &type) {
            return !type->index1.empty() &&
                   (equal_ignoring_case(type->name, key_.type) || to_number(key_.type) == type->id);
        });
    }

    std::vector<Reply> ask(Dumper &dumper) const
    {
        Key key = key_;
        if (!index_ && takes_index(dumper.menu()))
            key.count1 = Key::all;
        if (no_follow_ || key.count1 != 0)
            return {dumper.ask(key)};
        return dumper.follow(key);
    }

    /// One device that has the object is enough, and one menu.
    void keep_answers(std::vector<Reply> &replies, std::vector<Dumper> &dumpers) const
    {
        const std::vector<std::string> errors = replies.front().errors;
        std::erase_if(replies, [](const Reply &reply) { return !reply.errors.empty(); });
        if (replies.empty()) {
            report_damage(dumpers);
            const bool wrong_index = index_ && takes_index(dumpers.front().menu());
            throw Error(fmt::format("cannot dump {}: {}", key_.type, errors.front()),
                        wrong_index ? "Without an index, every such object is shown." : see_menu);
        }
        if (equal_ignoring_case(key_.type, "menu"))
            replies.resize(1);
    }

    static void show(std::vector<Reply> &replies, const Globals &globals)
    {
        for (Reply &reply : replies)
            std::erase_if(reply.records,
                          [&](const Record &record) { return !is_chosen(record, globals); });

        if (globals.json) {
            JsonWriter json;
            json.object([&] {
                json.objects("replies", replies, [&](const Reply &it) { write_reply(json, it); });
            });
            return;
        }
        for (const Reply &reply : replies)
            print("{}{}", &reply == replies.data() ? "" : "\n", format_reply(reply));
    }

    static constexpr const char *see_menu = "'rdma-dca-stat dump menu' lists the segments.";

    Key key_;
    std::optional<uint32_t> index_;
    std::optional<uint32_t> slot_;
    bool no_follow_ = false;
    Saving saving_;
};

class SnapshotsCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "snapshots";
        spec.summary = "Contexts as they were at an error, or when they were destroyed";
        spec.reads_bundles = true;
        spec.list("--object", "KIND", "Only these kinds", kinds_).choices = {"qp", "cq", "srq",
                                                                             "mr"};
        spec.custom("--qp", "QPN", "Only this QP",
                    [this](const std::string &word) { qpn_ = parse_qpn(word); });
        spec.option("--comm", "NAME", "Only this program", comm_);
        spec.count("-n,--limit", "Only the latest N", limit_, 1);
        spec.flag("--full", "Show every field", full_);
        spec.custom("--level", "N", "From now on keep nothing (0), errors (1) or all objects (2)",
                    [this](const std::string &word) { level_ = parse_count(word, 0, 2); });
        spec.flag("--coredump", "Hand the whole set out as a device coredump", coredump_);
        saving_.describe(spec);
        spec.examples = {{"snapshots --qp 17 --full", "all that is known of a QP that has gone"},
                         {"snapshots --level 2", "keep objects that met no error too"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        if (level_ || coredump_) {
            control(globals);
            return ExitStatus::done;
        }

        const std::vector<Dumper> dumpers = saving_.dumpers(globals, read_snapshots);
        if (saving_.output.empty())
            show(choose(dumpers, globals), globals.json);
        else
            saving_.save(dumpers);
        return report_damage(dumpers);
    }

    void control(const Globals &globals) const
    {
        const Source source(globals);
        if (!source.live() || !saving_.input.empty())
            throw UsageError("--level and --coredump need a running device");

        for (const Device &device : dca_devices(source.read({}))) {
            const std::string directory = source.debugfs().locate(device.directory);
            if (level_)
                write_attribute(directory + "/snapshot_level", std::to_string(*level_));
            if (coredump_)
                write_attribute(directory + "/snapshot_coredump", "1");
            if (coredump_ && !globals.json)
                print("/sys/class/infiniband/{}/devcoredump/data\n", printable(device.name));
        }
        if (globals.json)
            print("{{}}\n");
    }

    [[nodiscard]] bool wants(const Record &snapshot) const
    {
        const std::string kind = object_kind(snapshot);
        return snapshot.number("serial") != 0 &&
               (kinds_.empty() || std::find(kinds_.begin(), kinds_.end(), kind) != kinds_.end()) &&
               (!qpn_ || (kind == "qp" && snapshot.index() == *qpn_)) &&
               (comm_.empty() || is_command(snapshot.text("comm"), comm_));
    }

    [[nodiscard]] std::vector<Record> choose(const std::vector<Dumper> &dumpers,
                                             const Globals &globals) const
    {
        // A coarse clock gives several the same time.
        std::multimap<std::pair<uint64_t, uint64_t>, const Record *> by_time;
        for (const Dumper &dumper : dumpers) {
            for (const Reply &reply : dumper.saved()) {
                for (const Record &record : reply.records) {
                    if (is_chosen(record, globals) && wants(record))
                        by_time.insert({{record.number("time"), record.number("serial")}, &record});
                }
            }
        }

        std::vector<Record> snapshots;
        size_t left = by_time.size();
        for (const auto &[time, record] : by_time) {
            if (left-- <= limit_)
                snapshots.push_back(*record);
        }
        return snapshots;
    }

    void show(const std::vector<Record> &snapshots, bool as_json) const
    {
        if (as_json) {
            JsonWriter json;
            json.object([&] {
                json.objects("snapshots", snapshots,
                             [&](const Record &record) { write_record(json, record); });
            });
        } else if (snapshots.empty()) {
            print("There are no snapshots.\n");
        } else if (full_) {
            for (const Record &record : snapshots)
                print("{}{}", &record == snapshots.data() ? "" : "\n", format_record(record));
        } else {
            snapshot_table(snapshots).print();
        }
    }

    std::vector<std::string> kinds_;
    std::optional<uint32_t> qpn_;
    std::string comm_;
    size_t limit_ = SIZE_MAX;
    bool full_ = false;
    Figure level_;
    bool coredump_ = false;
    Saving saving_;
};

} // namespace

void add_dump_commands(Commands &commands)
{
    add_commands<DumpCommand, SnapshotsCommand>(commands);
}

} // namespace dca
