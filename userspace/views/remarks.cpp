// SPDX-License-Identifier: GPL-2.0
#include "views/remarks.h"

#include "util/text.h"

namespace dca {
namespace {

void write_source_line(JsonWriter &json, const CallFrame &frame)
{
    json.field("function", unless_empty(frame.function));
    json.field("file", unless_empty(frame.file));
    json.field("line", frame.line != 0 ? Figure(frame.line) : std::nullopt);
}

} // namespace

void write_site(JsonWriter &json, const Site &site)
{
    write_source_line(json, site.empty() ? CallFrame() : own_frames(site).front());
    json.objects("stack", site, [&](const CallFrame &frame) {
        write_source_line(json, frame);
        json.field("object", frame.object);
        json.field("offset", frame.offset);
    });
}

void write_remarks(JsonWriter &json, std::string_view key, const std::vector<Remark> &remarks)
{
    json.escaped_key(key).array([&] {
        for (const Remark &remark : remarks) {
            json.object([&] {
                json.field("kind", remark.kind);
                json.field("device", remark.device);
                json.field("pid", remark.pid);
                json.field("comm", unless_empty(remark.command));
                json.field("object", unless_empty(remark.object));
                json.field("qpn", remark.qpn);
                json.field("wr_id", remark.wr_id);
                json.field("unix_time_ns", remark.unix_ns);
                json.field("count", remark.count);
                json.field("summary", remark.summary);
                json.field("text", remark.text());
                write_site(json, remark.site);
            });
        }
    });
}

Table cm_id_table(std::vector<CmId> ids)
{
    TableOf table(std::move(ids));
    table.add("device", "Device", Kind::text, &CmId::device);
    table.add("cm_id", "CM_ID", Kind::id, &CmId::id);
    table.add("pid", "PID", Kind::pid, [](const CmId &id) {
        return id.pid != unknown_pid ? std::optional(id.pid) : std::nullopt;
    });
    table.add("command", "Command", Kind::text, &CmId::command);
    table.add("state", "State", Kind::text, &CmId::state);
    table.add("local", "Local", Kind::text, &CmId::local);
    table.add("remote", "Remote", Kind::text, &CmId::remote);
    table.add("qpn", "QPN", Kind::id, &CmId::qpn);
    return table;
}

} // namespace dca
