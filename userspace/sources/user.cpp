// SPDX-License-Identifier: GPL-2.0
#include "sources/user.h"

#include "util/error.h"
#include "util/text.h"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace dca {

User find_user(const std::string &name)
{
    passwd entry{};
    passwd *found = nullptr;
    std::array<char, 16384> buffer{};
    getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
    if (const auto uid = to_number(name); found == nullptr && uid && *uid < UINT32_MAX)
        getpwuid_r(static_cast<uid_t>(*uid), &entry, buffer.data(), buffer.size(), &found);
    if (found == nullptr)
        throw Error(fmt::format("there is no user '{}'", printable(name)),
                    "Give a name that 'getent passwd' lists, such as nobody.");
    return {entry.pw_name, entry.pw_dir, entry.pw_uid, entry.pw_gid};
}

RealIds::RealIds(const User &user) : uid_(getuid()), gid_(getgid())
{
    if (initgroups(user.name.c_str(), user.gid) != 0 || setresgid(user.gid, -1, -1) != 0 ||
        setresuid(user.uid, -1, -1) != 0)
        throw SystemError(errno, "cannot act as " + user.name);
}

RealIds::~RealIds()
{
    // The user must not be able to signal us while we write the report.
    if (setresuid(uid_, -1, -1) != 0 || setresgid(gid_, -1, -1) != 0)
        std::terminate();
}

} // namespace dca
