// SPDX-License-Identifier: GPL-2.0
// Starting a command as another user, while we stay root.
#pragma once

#include <sys/types.h>

#include <string>

namespace dca {

struct User {
    std::string name;
    std::string home;
    uid_t uid = 0;
    gid_t gid = 0;
};

/// By name, or else by number. Throws Error if there is none.
User find_user(const std::string &name);

/// While it lives, a child that is spawned with POSIX_SPAWN_RESETIDS belongs to `user`.
class RealIds {
public:
    explicit RealIds(const User &user);
    ~RealIds();
    RealIds(const RealIds &) = delete;
    RealIds &operator=(const RealIds &) = delete;

private:
    uid_t uid_;
    gid_t gid_;
};

} // namespace dca
