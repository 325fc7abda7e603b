// SPDX-License-Identifier: GPL-2.0
// Binding memory windows of either type.
#pragma once

#include "support/fixture.h"

namespace dca::test {

using Window = verbs::Handle<ibv_mw, ibv_dealloc_mw>;

// Posts the bind on `end`, gives the window its new key, and awaits the completion.
inline testing::AssertionResult binds(const Endpoint &end, ibv_mw &window,
                                      const ibv_mw_bind_info &info,
                                      ibv_wc_status status = IBV_WC_SUCCESS)
{
    if (window.type == IBV_MW_TYPE_1) {
        ibv_mw_bind request{.wr_id = 1, .send_flags = IBV_SEND_SIGNALED, .bind_info = info};
        verbs::check(ibv_bind_mw(end.qp.get(), &window, &request), "cannot bind an MW");
    } else {
        ibv_send_wr wr{};
        wr.wr_id = 1;
        wr.opcode = IBV_WR_BIND_MW;
        wr.send_flags = IBV_SEND_SIGNALED;
        wr.bind_mw = {&window, ibv_inc_rkey(window.rkey), info};
        end.post(wr);
        window.rkey = wr.bind_mw.rkey;
    }
    return end.completes(1, status);
}

} // namespace dca::test
