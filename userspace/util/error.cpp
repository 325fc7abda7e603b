// SPDX-License-Identifier: GPL-2.0
#include "util/error.h"

#include <cerrno>
#include <system_error>

namespace dca {

Error::Error(const std::string &cause, std::string mend)
    : std::runtime_error(cause), mend_(std::move(mend))
{
}

SystemError::SystemError(int code, std::string_view action, std::string mend)
    : Error(std::string(action) + ": " + std::generic_category().message(code), std::move(mend)),
      code_(code)
{
}

bool SystemError::denied() const
{
    return code_ == EACCES || code_ == EPERM;
}

bool SystemError::gone() const
{
    return code_ == ENOENT || code_ == ENOTDIR || code_ == ESRCH || code_ == ENODEV;
}

} // namespace dca
