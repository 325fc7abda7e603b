// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <functional>
#include <string>

namespace dca {

/// Moves the calling thread into the namespace that the file `path` stands for.
void join_namespace(const std::string &path);

/// Runs `work` to its end on a thread of its own, whose changes of namespace end with it. Throws
/// what `work` throws.
void on_own_thread(const std::function<void()> &work);

/// Runs `work` in the namespace `path`, or in ours if that is empty. Its sockets stay there.
void in_namespace(const std::string &path, const std::function<void()> &work);

} // namespace dca
