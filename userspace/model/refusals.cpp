// SPDX-License-Identifier: GPL-2.0
// Why a verb was refused: the field, its value and the limit.
#include "model/note.h"
#include "util/text.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <map>
#include <system_error>

namespace dca {
namespace {

std::string name_state(uint64_t state)
{
    static constexpr std::array names{"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
    return state < names.size() ? names.at(state) : std::to_string(state);
}

std::string name_attributes(uint64_t mask)
{
    static constexpr std::string_view names =
        "STATE CUR_STATE EN_SQD_ASYNC_NOTIFY ACCESS_FLAGS PKEY_INDEX PORT QKEY AV PATH_MTU TIMEOUT "
        "RETRY_CNT RNR_RETRY RQ_PSN MAX_QP_RD_ATOMIC ALT_PATH MIN_RNR_TIMER SQ_PSN "
        "MAX_DEST_RD_ATOMIC PATH_MIG_STATE CAP DEST_QPN";
    std::vector<std::string> set;
    uint64_t bit = 1;
    for (const std::string_view name : split(names, ' ')) {
        if ((mask & bit) != 0)
            set.push_back(fmt::format("IBV_QP_{}", name));
        mask &= ~bit;
        bit <<= 1;
    }
    if (mask != 0)
        set.push_back(fmt::format("{:#x}", mask));
    return join(set, ", ");
}

/// A GID travels as two halves.
std::string name_gid(const Note &note)
{
    const std::array halves{htobe64(note.value), htobe64(note.limit)};
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET6, halves.data(), text.data(), text.size());
}

std::string state_reason(const Note &note)
{
    // {0} is the value, and {1} the limit.
    static const std::map<std::string_view, std::string_view> fixed{
        {"qp_type", "qp_type is {0}, and the device has only RC, UC and UD"},
        {"create_flags", "create_flags is {0:#x}, and the device takes none"},
        {"cq", "send_cq or recv_cq is missing"},
        {"max_qp", "the device has its max_qp of {1} QPs, or is out of memory"},
        {"port_num", "port_num is {0}, and the only port is {1}"},
        {"max_mr", "the device has its max_mr of {1} MRs, or no memory to map {0} more bytes"},
        {"cgroup", "the process's RDMA cgroup has all the objects that its rdma.max allows"},
        {"ah_port_num", "ah_attr.port_num is {0}, and the only port is {1}"},
        {"is_global", "ah_attr.is_global is 0, and RoCE needs 1, with a GID in grh.dgid"},
        {"sgid_index", "grh.sgid_index is {0}, where the port has no GID; its last is at {1}"},
        {"gid_family", "grh.sgid_index is {0}, an IPv{1} address, and grh.dgid is not one"},
        {"no_dgid", "grh.dgid is all zeros, and must be the peer's GID"},
        {"alt_path", "attr_mask has IBV_QP_ALT_PATH, and RoCE has no alternate path"},
        {"qkey", "qkey is {0:#x}, and one above {1:#x} needs privilege"},
        {"comp_mask", "comp_mask is {0:#x}: it needs IBV_QP_INIT_ATTR_PD, and may have {1:#x}"},
        {"send_ops_flags", "send_ops_flags is {0:#x}, and this type of QP takes only {1:#x}"},
        {"comp_vector", "comp_vector is {0}, and must be below num_comp_vectors, which is {1}"},
        {"on_demand", "access is {0:#x}, and the device does not offer IBV_ACCESS_ON_DEMAND"},
        {"access_bits", "access is {0:#x}, of which the device does not take {1:#x}"},
        {"iova_offset", "iova is {0:#x}, and must have the same offset in its page as {1:#x}"},
        {"busy", "{0} requests are in flight, or the send queue is still draining"},
        {"access", "access is {0:#x}, and the device takes only {1:#x}"},
        {"local_write", "access is {0:#x}: remote writes and atomics need IBV_ACCESS_LOCAL_WRITE"},
        {"addr", "the {1} bytes at {0:#x} are not all mapped, or not with that access"},
        {"range", "{1} bytes at {0:#x} cannot be pinned"},
        {"memlock", "its length would make {0} bytes pinned, and the memlock limit is {1}"},
        {"pinned", "its length is {0}, and the device's limit on all pinned bytes is {1}"},
        {"srq", "this kind of NIC has no SRQs"},
        {"uc", "qp_type is UC, which this kind of NIC does not have"},
        {"ud", "qp_type is UD, which this kind of NIC does not have"},
        {"memory_windows", "this kind of NIC has no memory windows"},
        {"resize_cq", "this kind of NIC cannot resize a CQ"},
        {"on_demand_paging", "this kind of NIC has no on-demand paging"},
        {"multicast", "this kind of NIC has no multicast"},
    };
    const std::string field = printable(note.detail);
    if (const auto phrase = fixed.find(field); phrase != fixed.end())
        return fmt::format(fmt::runtime(phrase->second), note.value, note.limit);
    if (field == "error")
        return fmt::format("it failed with errno {}: {}", note.value,
                           std::generic_category().message(static_cast<int>(note.value)));
    if (field == "no_route")
        return fmt::format("grh.dgid is {}, to which there is no route from the GID at sgid_index",
                           name_gid(note));
    if (field == "no_neighbour")
        return fmt::format("grh.dgid is {}, and no host answers for that address", name_gid(note));
    if (field == "transition")
        return fmt::format("qp_state is {}, to which a QP in {} cannot move",
                           name_state(note.value), name_state(note.limit));
    if (field == "cur_qp_state")
        return fmt::format("cur_qp_state is {}, and the QP is in {}", name_state(note.value),
                           name_state(note.limit));
    if (field == "attr_mask_lacks")
        return fmt::format("attr_mask lacks {}, which the move to {} needs",
                           name_attributes(note.value), name_state(note.limit));
    if (field == "attr_mask_excess")
        return fmt::format("attr_mask has {}, which this move does not take",
                           name_attributes(note.value));
    if (note.value == 0)
        return fmt::format("{} is 0, and must be from 1 to {}", field, note.limit);
    return fmt::format("{} is {}, and the limit is {}", field, note.value, note.limit);
}

} // namespace

Remark explain_refusal(const Note &note)
{
    Remark refusal = remark_on(note);
    refusal.kind = "ibv_" + printable(note.what);
    refusal.summary = refusal.kind + " was refused";
    if (note.count > 1)
        refusal.summary += fmt::format(" {} times", note.count);
    refusal.details = {state_reason(note)};
    add_site(refusal, "called", refusal.site);
    return refusal;
}

} // namespace dca
