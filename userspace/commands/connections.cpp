// SPDX-License-Identifier: GPL-2.0
// connections
#include "commands/commands.h"
#include "commands/listing.h"
#include "sources/bundle.h"
#include "sources/notes.h"
#include "views/remarks.h"

namespace dca {
namespace {

class ConnectionsCommand final : public Command {
    void describe(Spec &spec) override
    {
        spec.name = "connections";
        spec.summary = "rdma_cm's listeners and connections, with their addresses and QPs";
        spec.reads_bundles = true;
        listing_.describe_filter(spec, "--state", "STATE", "Only these states", {"state"});
        listing_.describe(spec);
        spec.examples = {{"connections --state listen", "who listens, and on which port"}};
    }

    ExitStatus run(const Globals &globals) override
    {
        const Source source(globals);
        if (!source.live() && source.saved(bundle_paths::cm_ids) == nullptr)
            throw Error("this copy or bundle has no cm_ids", make_a_bundle);

        std::vector<CmId> ids = read_cm_ids(source, source.read({}).devices);
        std::erase_if(ids, [&](const CmId &id) { return globals.pid && id.pid != globals.pid; });
        Table table = cm_id_table(std::move(ids));
        listing_.arrange(table);
        if (globals.json) {
            JsonWriter json;
            json.object([&] { table.write(json, "connections"); });
        } else if (table.rows.empty()) {
            print("no listener and no connection\n");
        } else {
            table.print();
        }
        return ExitStatus::done;
    }

    Listing listing_;
};

} // namespace

void add_connection_commands(Commands &commands)
{
    add_commands<ConnectionsCommand>(commands);
}

} // namespace dca
