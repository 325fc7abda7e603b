// SPDX-License-Identifier: GPL-2.0
#include "views/dump.h"

#include "util/text.h"
#include "views/remarks.h"

#include <algorithm>

namespace dca {
namespace {

using dump::Format;
using dump::Record;
using dump::Reply;
using dump::Type;
using dump::Value;

constexpr size_t line_width = 100;

bool is_menu(const Reply &reply)
{
    return equal_ignoring_case(reply.key.type, "menu");
}

/// One of a ring or of a log, as against the context of an object.
bool is_entry(const Type &type)
{
    return !type.index2.empty() || type.name.ends_with("_BUFF");
}

std::string title(const Record &record)
{
    const Type &type = *record.type;
    std::string text = record.device() + ' ' + type.name;
    if (!type.index1.empty())
        text += fmt::format(", {} {}", type.index1, record.text(type.index1));
    return text;
}

/// Operands that an opcode does not use are zero, and are left out.
std::string format_values(const std::vector<Value> &values, const Type &type)
{
    std::vector<std::string> parts;
    for (const Value &value : values) {
        const std::string &name = value.field().name;
        const Format format = value.field().format;
        const bool always = name == type.index2 || name == "wr_id" || format == Format::word ||
                            format == Format::gid;
        if (name == type.index1 || (value.number() == 0 && !always))
            continue;
        if (format == Format::boolean)
            parts.push_back(name);
        else if (format == Format::word || format == Format::time)
            parts.push_back(value.text());
        else
            parts.push_back(name + ' ' + value.text());
    }
    return join(parts, "  ");
}

std::string format_entry(const Record &record)
{
    std::string text = "  " + format_values(record.values(), *record.type) + '\n';
    for (const std::vector<Value> &item : record.items())
        text += "      " + format_values(item, *record.type) + '\n';
    return text;
}

std::string format_menu(const Reply &reply)
{
    constexpr std::string_view row = "{:<12}{:>4}  {:<8}{:<8}{:>6}{:>7}\n";
    std::string text = fmt::format(row, "Segment", "Type", "Index1", "Index2", "Bytes", "Fields");
    for (const auto &type : reply.menu)
        text += fmt::format(row, type->name, type->id, type->index1.empty() ? "-" : type->index1,
                            type->index2.empty() ? "-" : type->index2, type->record_size,
                            type->fields.size() + type->item_fields.size());
    return text;
}

void write_values(JsonWriter &json, const std::vector<Value> &values)
{
    for (const Value &value : values) {
        json.escaped_key(value.field().name);
        switch (value.field().format) {
        case Format::decimal:
        case Format::hex:
        case Format::time:
            json.value(value.number());
            break;
        case Format::boolean:
            json.value(value.number() != 0);
            break;
        default:
            json.value(value.text());
        }
    }
}

void write_type(JsonWriter &json, const Type &type)
{
    const auto write_field = [&](const dump::Field &field) {
        json.field("name", field.name);
        json.field("offset", field.offset);
        json.field("bytes", field.size);
    };
    json.field("segment", type.name);
    json.field("type", type.id);
    json.field("index1", unless_empty(type.index1));
    json.field("index2", unless_empty(type.index2));
    json.field("record_bytes", type.record_size);
    json.objects("fields", type.fields, write_field);
    json.objects("item_fields", type.item_fields, write_field);
}

std::string outline(const Record &snapshot)
{
    if (snapshot.is("FULL_QPC"))
        return snapshot.text("type") + ' ' + snapshot.text("state") +
               (snapshot.number("fault_cause") != 0 ? ", " + snapshot.text("fault_cause") : "");
    if (snapshot.is("MKEY"))
        return fmt::format("{} bytes, {}", snapshot.number("length"), snapshot.text("access"));
    return fmt::format("{} of {} pending{}", snapshot.number("pending"), snapshot.number("depth"),
                       snapshot.number("overrun") != 0 ? ", overrun" : "");
}

} // namespace

std::vector<std::pair<std::string, std::string>> record_fields(const Record &record)
{
    std::vector<std::pair<std::string, std::string>> fields;
    for (const Value &value : record.values())
        fields.emplace_back(value.field().name, value.text());
    return fields;
}

std::string format_record(const Record &record)
{
    constexpr size_t column = 32;
    constexpr size_t name_width = 19;

    std::string text = title(record) + '\n';
    std::string line;
    for (const auto &[name, value] : record_fields(record)) {
        const std::string cell =
            fmt::format("  {:<{}} {}", name, name_width, value.empty() ? "-" : value);
        const size_t start = (line.size() + column - 1) / column * column;
        if (start != 0 && start + std::max(cell.size(), column) > line_width) {
            text += line + '\n';
            line.clear();
        } else {
            line.resize(start, ' ');
        }
        line += cell;
    }
    text += line + '\n';

    std::vector<std::string> references;
    for (const dump::Reference &reference : record.references)
        references.push_back(reference.index == 0
                                 ? reference.type
                                 : fmt::format("{} {}", reference.type, reference.index));
    return references.empty() ? text : text + "  refers to " + join(references, ", ") + '\n';
}

std::string format_reply(const Reply &reply)
{
    if (is_menu(reply))
        return format_menu(reply);

    std::string text;
    std::string heading;
    for (const Record &record : reply.records) {
        const bool entry = is_entry(*record.type);
        if (!entry || title(record) != heading) {
            heading = title(record);
            text += text.empty() ? "" : "\n";
            text += entry ? heading + '\n' : "";
        }
        text += entry ? format_entry(record) : format_record(record);
    }

    std::string asked = reply.origin->device + ' ' + printable(reply.key.type);
    if (reply.key.index1 != 0)
        asked += fmt::format(" {}", reply.key.index1);
    for (const std::string &error : reply.errors)
        text += fmt::format("{}: error: {}\n", asked, error);
    return text.empty() ? asked + ": empty\n" : text;
}

void write_record(JsonWriter &json, const Record &record)
{
    json.field("device", record.device());
    json.field("segment", record.type->name);
    json.key("fields").object([&] { write_values(json, record.values()); });
    if (record.type->item_size != 0)
        json.objects("items", record.items(), [&](const auto &item) { write_values(json, item); });
    if (!record.references.empty())
        json.objects("references", record.references, [&](const dump::Reference &reference) {
            json.field("segment", reference.type);
            json.field("index", reference.index);
        });
}

void write_reply(JsonWriter &json, const Reply &reply)
{
    json.field("device", reply.origin->device);
    json.field("kernel", reply.origin->kernel);
    json.field("unix_time_ns", reply.origin->time_ns);
    json.field("segment", reply.key.type);
    json.field("index", reply.key.index1);
    if (is_menu(reply))
        json.objects("menu", reply.menu, [&](const auto &type) { write_type(json, *type); });
    json.objects("records", reply.records, [&](const Record &each) { write_record(json, each); });
    json.key("errors").array([&] {
        for (const std::string &error : reply.errors)
            json.value(error);
    });
}

void write_diagnosis(JsonWriter &json, const Diagnosis &diagnosis)
{
    const Record &context = diagnosis.context;
    json.field("device", diagnosis.device());
    json.escaped_key(diagnosis.qpn() ? "qpn" : "cqn").value(context.index());
    json.field("pid", diagnosis.pid());
    json.field("comm", context.text("comm"));
    json.field("exited", diagnosis.exited);
    json.field("unix_time_ns", diagnosis.unix_ns());
    json.field("cause", diagnosis.cause);
    json.field("injected_by_rule", diagnosis.rule != 0 ? Figure(diagnosis.rule) : std::nullopt);
    json.field("summary", diagnosis.summary);
    json.key("details").array([&] {
        for (const std::string &detail : diagnosis.details)
            json.value(detail);
    });
    json.field("connection",
               diagnosis.connection ? unless_empty(diagnosis.connection->kind) : std::nullopt);
    if (const std::optional<Record> &other = diagnosis.other_end) {
        json.key("other_end").object([&] {
            json.field("device", other->device());
            json.field("qpn", other->index());
            json.field("pid", other->number("pid"));
            json.field("comm", other->text("comm"));
            json.key("context").object([&] { write_values(json, other->values()); });
        });
    } else {
        json.key("other_end").null();
    }
    write_site(json, diagnosis.site);
    json.key("context").object([&] { write_values(json, context.values()); });
}

std::string object_kind(const Record &snapshot)
{
    for (const auto &[kind, type] : object_kinds_in_dumps) {
        if (snapshot.is(type))
            return std::string(kind);
    }
    return snapshot.type->name;
}

Table snapshot_table(const std::vector<Record> &snapshots)
{
    struct Row {
        std::string time, device, kind, number, reason;
        uint64_t pid;
        std::string comm, outline;
    };

    std::vector<Row> rows;
    rows.reserve(snapshots.size());
    for (const Record &snapshot : snapshots)
        rows.push_back({snapshot.text("time"), snapshot.device(), object_kind(snapshot),
                        snapshot.text(snapshot.type->index1), lower(snapshot.text("reason")),
                        snapshot.number("pid"), snapshot.text("comm"), outline(snapshot)});

    TableOf<Row> table(std::move(rows));
    table.add("time", "Time", Kind::text, &Row::time);
    table.add("device", "Device", Kind::text, &Row::device);
    table.add("object", "Object", Kind::text, &Row::kind);
    table.add("number", "Number", Kind::text, &Row::number);
    table.add("reason", "Reason", Kind::text, &Row::reason);
    table.add("pid", "PID", Kind::pid, &Row::pid);
    table.add("comm", "Command", Kind::text, &Row::comm);
    table.add("state", "State", Kind::text, &Row::outline);
    return table;
}

} // namespace dca
