// SPDX-License-Identifier: GPL-2.0
#include "util/namespaces.h"

#include "util/error.h"
#include "util/file.h"

#include <fcntl.h>
#include <sched.h>

#include <cerrno>
#include <future>

namespace dca {

void join_namespace(const std::string &path)
{
    const Fd fd = open_file(path, O_RDONLY);
    if (setns(fd.get(), 0) != 0) {
        const int code = errno;
        throw SystemError(code, "cannot enter the namespace " + path);
    }
}

void on_own_thread(const std::function<void()> &work)
{
    std::async(std::launch::async, std::cref(work)).get();
}

void in_namespace(const std::string &path, const std::function<void()> &work)
{
    if (path.empty())
        return work();
    on_own_thread([&] {
        join_namespace(path);
        work();
    });
}

} // namespace dca
