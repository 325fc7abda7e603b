// SPDX-License-Identifier: GPL-2.0
// Owning pointers to libibverbs objects, and the two ways that libibverbs reports a failure.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace dca::verbs {

template <auto Destroy>
struct Deleter {
    template <typename T>
    void operator()(T *object) const noexcept
    {
        Destroy(object);
    }
};

/// The size of a pointer. Declare handles in the order of their creation, so that each goes before
/// whatever it refers to.
template <typename T, auto Destroy>
using Handle = std::unique_ptr<T, Deleter<Destroy>>;

using Context = Handle<ibv_context, ibv_close_device>;
using Pd = Handle<ibv_pd, ibv_dealloc_pd>;
using Mr = Handle<ibv_mr, ibv_dereg_mr>;
using Channel = Handle<ibv_comp_channel, ibv_destroy_comp_channel>;
using Cq = Handle<ibv_cq, ibv_destroy_cq>;
using Srq = Handle<ibv_srq, ibv_destroy_srq>;
using Ah = Handle<ibv_ah, ibv_destroy_ah>;
using Qp = Handle<ibv_qp, ibv_destroy_qp>;

/// For calls that return null and set errno.
template <typename T>
T *checked(T *object, const char *action)
{
    if (object == nullptr)
        throw std::system_error(errno, std::generic_category(), action);
    return object;
}

/// For calls that return an error number, or a negative value with errno set.
inline void check(int result, const char *action)
{
    if (result != 0)
        throw std::system_error(result < 0 ? errno : result, std::generic_category(), action);
}

} // namespace dca::verbs
