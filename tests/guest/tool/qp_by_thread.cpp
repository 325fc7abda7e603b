// SPDX-License-Identifier: GPL-2.0
// Usage: qp-by-thread DEVICE main|thread
//
// Has a thread make a QP and end, then prints the QPN and waits to be killed. The second argument
// says who opens the device.
#include <unistd.h>

#include <future>
#include <iostream>

#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

int main(int argc, char **argv)
try {
    using namespace dca::verbs;
    if (argc != 3)
        throw std::invalid_argument("it takes a device, and 'main' or 'thread'");

    Context context = std::string_view(argv[2]) == "main" ? open_device(argv[1]) : Context();
    Pd pd;
    Cq cq;
    const Qp qp = std::async(std::launch::async, [&] {
                      if (!context)
                          context = open_device(argv[1]);
                      pd = alloc_pd(context.get());
                      cq = create_cq(context.get(), 1);
                      return create_qp(pd.get(), {.send_cq = cq.get()});
                  }).get();
    std::cout << qp->qp_num << std::endl;
    return pause();
} catch (const std::exception &error) {
    std::cerr << "qp-by-thread: " << error.what() << '\n';
    return 1;
}
