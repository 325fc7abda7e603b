// SPDX-License-Identifier: GPL-2.0
// Usage: leaker tidy|exit|close|wait
//
// Makes one of each object on dca0 and destroys them. Then it makes one of each again, and
// destroys them too (tidy), exits, closes the device over them, or waits for its input to end.
#include <cstdlib>
#include <iostream>
#include <limits>

#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

namespace {

using namespace dca::verbs;

constexpr size_t kPinned = 1U << 20U;
constexpr int kCqEntries = 1000;

struct Objects {
    explicit Objects(ibv_context *context)
        : pd(alloc_pd(context)), cq(create_cq(context, kCqEntries)), srq(create_srq(pd.get(), 1)),
          qp(create_qp(pd.get(), {.send_cq = cq.get()})), region(pd.get(), kPinned),
          window(checked(ibv_alloc_mw(pd.get(), IBV_MW_TYPE_1), "cannot allocate a window")),
          ah(create_ah(pd.get(), path_between(find_address(context), find_address(context))))
    {
    }

    Pd pd;
    Cq cq;
    Srq srq;
    Qp qp;
    Region region;
    Handle<ibv_mw, ibv_dealloc_mw> window;
    Ah ah;
};

} // namespace

int main(int argc, char **argv)
try {
    const std::string mode = argc == 2 ? argv[1] : "";
    Context context = open_device("dca0");
    {
        const Objects first(context.get());
    }

    const Objects second(context.get());
    if (mode == "tidy") {
        return EXIT_SUCCESS;
    }
    if (mode == "close") {
        context.reset();
    } else if (mode == "wait") {
        std::cout << "ready" << std::endl;
        std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    }
    std::_Exit(EXIT_SUCCESS);
} catch (const std::exception &error) {
    std::cerr << "leaker: " << error.what() << '\n';
    return EXIT_FAILURE;
}
