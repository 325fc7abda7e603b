// SPDX-License-Identifier: GPL-2.0
// The input stands in turn for each file of a device.
#include "sources/formats.h"
#include "tool_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;
    const std::string qps = "QPN Size(kB) PID State\n17 88 2114 attached-1\n";

    for (const char *file :
         {"dca/pool", "dca/qp", "dca/2114/mstats", "dca/2114/qp", "stats", "qp_counters"}) {
        Files files{{"rdma_dca/d/dca/qp", qps}};
        files[std::string("rdma_dca/d/") + file] = fuzz::as_text(data, size);
        fuzz::accepts([&] { fuzz::read_and_show(MemoryTree(files, "", "input"), {}); });
    }

    fuzz::accepts([&] {
        LineReader lines("qp_states", fuzz::as_text(data, size));
        std::vector<Gap> gaps;
        parse_qp_states(lines, gaps);
    });
    return 0;
}
