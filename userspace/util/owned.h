// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <memory>

namespace dca {

template <auto Release>
struct Releaser {
    template <typename T>
    void operator()(T *object) const noexcept
    {
        (void)Release(object);
    }
};

/// An object of a C library, and the function that releases it.
template <typename T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

} // namespace dca
