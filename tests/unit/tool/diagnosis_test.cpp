// SPDX-License-Identifier: GPL-2.0
// why and stuck on contexts that the guest tests cannot bring about at will.
#include "support.h"

#include "model/diagnosis.h"
#include "util/text.h"

namespace dca {
namespace {

/// A record of dca0 with these fields, each a number or a word.
dump::Record record(const char *segment, const char *index, const Json &fields)
{
    const auto type = std::make_shared<dump::Type>(
        dump::Type{std::make_shared<dump::Origin>(dump::Origin{"dca0"}), 0, segment, index});
    std::string bytes;
    for (const auto &field : fields.items()) {
        const Json &value = field.value();
        std::string text = value.is_string() ? value.get<std::string>() : "";
        for (unsigned shift = 0; value.is_number() && shift < 64; shift += 8)
            text += static_cast<char>(value.get<uint64_t>() >> shift);
        type->positions[field.key()] = type->fields.size();
        type->fields.push_back({field.key(), bytes.size(), text.size(),
                                value.is_string() ? dump::Format::text : dump::Format::decimal});
        bytes += text;
    }
    return {type, bytes};
}

/// The snapshot of QP 17, connected to QP 18, at an error.
dump::Record failed_qp(const Json &changes)
{
    Json fields = Json::parse(R"({"qpn":17,"dest_qpn":18,"peer_device":"dca0","reason":"ERROR",
        "time":5,"serial":2,"path_mtu":1024,"fault_side":"REQUESTER","fault_opcode":"RDMA_READ"})");
    fields.update(changes);
    return record("FULL_QPC", "qpn", fields);
}

std::string why(std::vector<dump::Record> snapshots)
{
    std::string text;
    for (const Diagnosis &failure : explain_failures({std::move(snapshots)}))
        text += join(failure.lines(), "\n") + '\n';
    return text;
}

TEST(Why, NamesBothMtus)
{
    Json fault{{"fault_cause", "MTU_MISMATCH"}, {"fault_wanted", 4096}, {"fault_granted", 1024}};
    const char *noticed_here = "QP 17 has 1024, and QP 18 sends packets of 4096 bytes";
    EXPECT_TRUE(contains(why({failed_qp(fault)}), noticed_here));
    fault["fault_status"] = "RETRY_EXC_ERR";
    EXPECT_TRUE(contains(why({failed_qp(fault)}), noticed_here));

    fault.update({{"fault_side", "PEER"}, {"path_mtu", 4096}, {"fault_status", "REM_INV_REQ_ERR"}});
    EXPECT_TRUE(contains(why({failed_qp(fault)}), "QP 17 has 4096, and QP 18 has 1024"));
    EXPECT_TRUE(contains(why({failed_qp({{"fault_cause", "BAD_RESPONSE"}})}), "path MTU is 1024"));
}

TEST(Why, NamesTheCqThatOverranAtThePeer)
{
    const dump::Record sender = failed_qp({{"fault_cause", "CQ_OVERRUN"}, {"fault_side", "PEER"}});
    EXPECT_TRUE(contains(why({sender}), "the receive CQ of QP 18 overran"));

    const dump::Record receiver = failed_qp({{"qpn", 18},
                                             {"dest_qpn", 17},
                                             {"serial", 1},
                                             {"fault_cause", "CQ_OVERRUN"},
                                             {"fault_side", "QP"},
                                             {"fault_key", 6},
                                             {"fault_granted", 3}});
    EXPECT_TRUE(contains(why({sender, receiver}), "by QP 18:\n  CQ 6 overran: it holds 3"));
}

TEST(Why, OrdersTwoLogsBySerial)
{
    const std::vector<Diagnosis> failures =
        explain_failures({{failed_qp({{"fault_cause", "MISALIGNED"}, {"serial", 9}}),
                           failed_qp({{"fault_cause", "REQUESTED"}, {"serial", 8}})}});
    ASSERT_EQ(failures.size(), 2U);
    EXPECT_EQ(failures[0].cause, "requested");
    EXPECT_EQ(failures[1].cause, "misaligned");
}

} // namespace
} // namespace dca
