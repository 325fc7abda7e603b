// SPDX-License-Identifier: GPL-2.0
#include "sources/note_records.h"

#include "sources/term_line.h"
#include "util/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace dca {
namespace {

using Address = std::tuple<std::string, uint64_t, uint64_t>;

Address address_of(const CallFrame &frame)
{
    return {frame.object, frame.offset, frame.mtime};
}

/// The program wrote this itself, so a line that is no frame is passed over.
Site parse_site(std::string_view text)
{
    Site site;
    for (std::string_view line : split(text, '\n')) {
        const Figure offset = to_number(take_word(line));
        const Figure mtime = to_number(take_word(line));
        if (offset && mtime)
            site.push_back({std::string(trim(line)), *offset, *mtime});
    }
    return site;
}

Subject subject_from(const TermLine &record, const std::string &prefix)
{
    return {.object = record.name(prefix + "object"),
            .number = record.optional(prefix + "num").value_or(0),
            .operation = record.name(prefix + "operation"),
            .wr_id = record.optional(prefix + "wr_id"),
            .site = parse_site(record.name(prefix + "site"))};
}

Note note_from(const TermLine &record)
{
    return {.device = record.name("dev"),
            .pid = static_cast<Pid>(record.number("pid")),
            .command = record.name("comm"),
            .unix_ns = record.number("time"),
            .count = record.number("count"),
            .what = record.name("what"),
            .detail = record.name("detail"),
            .value = record.optional("value").value_or(0),
            .limit = record.optional("limit").value_or(0),
            .subject = subject_from(record, ""),
            .other = subject_from(record, "other_")};
}

CallFrame frame_from(const TermLine &record)
{
    return {record.name("object"),   record.number("offset"), record.number("mtime"),
            record.name("function"), record.name("file"),     record.number("line")};
}

void expand(Site &site, const std::map<Address, Site> &known)
{
    constexpr size_t most_frames = 256;
    Site expanded;
    for (const CallFrame &frame : site) {
        const auto found = known.find(address_of(frame));
        if (found != known.end() && expanded.size() + found->second.size() < most_frames)
            expanded.insert(expanded.end(), found->second.begin(), found->second.end());
        else
            expanded.push_back(frame);
    }
    site = std::move(expanded);
}

[[noreturn]] void fail_for_lack_of_heading(const LineReader &lines, const char *word)
{
    throw ParseError(
        fmt::format("{} is empty, or is another file: it has no '{}' line", lines.name(), word),
        "tar and rsync copy debugfs files as empty; use 'cp -r' or 'rdma-dca-stat bundle'.");
}

Connection connection_from(const TermLine &record)
{
    const Figure qpn = record.figure("qp");
    return {.device = record.name("dev"),
            .pid = qpn ? std::optional(static_cast<Pid>(record.number("pid"))) : std::nullopt,
            .command = record.name("comm"),
            .local = record.name("local"),
            .remote = record.name("remote"),
            .qpn = qpn,
            .client = record.number("client") != 0,
            .state = record.name("state"),
            .by_us = record.number("by_us") != 0,
            .reason = record.number("reason"),
            .tries = record.number("tries"),
            .max_tries = record.number("max_tries"),
            .began_ns = record.number("began"),
            .changed_ns = record.number("changed")};
}

} // namespace

Notes parse_notes(LineReader &lines)
{
    const std::initializer_list<std::string_view> words{"misuse", "refusal", "leak",
                                                        "failed", "frame",   "notes"};
    Notes notes;
    std::map<Address, Site> frames;
    bool has_heading = false;
    while (const auto line = lines.next()) {
        const TermLine record(lines, *line, words);
        const auto place =
            static_cast<size_t>(std::ranges::find(words, record.kind()) - words.begin());
        has_heading |= record.kind() == "notes";
        if (place < notes.all().size()) {
            notes.all().at(place)->push_back(note_from(record));
        } else if (record.kind() == "frame") {
            const CallFrame frame = frame_from(record);
            frames[address_of(frame)].push_back(frame);
        }
    }
    if (!has_heading)
        fail_for_lack_of_heading(lines, "notes");

    for (std::vector<Note> *log : notes.all()) {
        std::ranges::stable_sort(*log, {}, &Note::unix_ns);
        for (Note &note : *log) {
            expand(note.subject.site, frames);
            expand(note.other.site, frames);
        }
    }
    return notes;
}

std::string format_frames(Notes notes)
{
    std::string text;
    std::set<Address> done;
    const auto add = [&](const Site &site) {
        bool is_new = false;
        for (size_t i = 0; i < site.size(); i++) {
            const CallFrame &frame = site[i];
            if (i == 0 || address_of(frame) != address_of(site[i - 1]))
                is_new = done.insert(address_of(frame)).second;
            if (is_new)
                text += fmt::format("frame{} offset={} mtime={}{}{} line={}\n",
                                    format_term("object", frame.object), frame.offset, frame.mtime,
                                    format_term("function", frame.function),
                                    format_term("file", frame.file), frame.line);
        }
    };
    for (const std::vector<Note> *log : notes.all()) {
        for (const Note &note : *log) {
            add(note.subject.site);
            add(note.other.site);
        }
    }
    return text;
}

Connections parse_connections(LineReader &lines)
{
    Connections parsed;
    while (const auto line = lines.next()) {
        const TermLine record(lines, *line, {"connections", "connection"});
        if (record.kind() == "connections")
            parsed.now_ns = record.number("now");
        else if (record.kind() == "connection")
            parsed.ends.push_back(connection_from(record));
    }
    if (parsed.now_ns == 0)
        fail_for_lack_of_heading(lines, "connections");
    std::ranges::stable_sort(parsed.ends, {}, &Connection::changed_ns);
    return parsed;
}

std::vector<CmId> parse_cm_ids(LineReader &lines)
{
    std::vector<CmId> ids;
    while (const auto line = lines.next()) {
        const TermLine record(lines, *line, {"cm_id"});
        if (!record.kind().empty())
            ids.push_back({record.name("dev"), record.number("id"),
                           static_cast<Pid>(record.number("pid")), record.name("comm"),
                           record.name("state"), record.name("local"), record.name("remote"),
                           record.figure("qp")});
    }
    return ids;
}

std::string format_cm_ids(const std::vector<CmId> &ids)
{
    std::string text;
    for (const CmId &id : ids)
        text += fmt::format("cm_id{} id={} pid={}{}{}{}{} qp={}\n", format_term("dev", id.device),
                            id.id, id.pid, format_term("comm", id.command),
                            format_term("state", id.state), format_term("local", id.local),
                            format_term("remote", id.remote), id.qpn.value_or(0));
    return text;
}

} // namespace dca
