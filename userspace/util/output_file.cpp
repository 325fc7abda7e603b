// SPDX-License-Identifier: GPL-2.0
#include "util/output_file.h"

#include "util/error.h"
#include "util/output.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace dca {
namespace {

/// The number that sudo left in the variable `name`, or else `own`.
uint32_t askers_id(const char *name, uint32_t own)
{
    const char *text = geteuid() == 0 ? secure_getenv(name) : nullptr;
    const std::optional<uint64_t> id = to_number(text != nullptr ? text : "");
    return id && *id < UINT32_MAX ? static_cast<uint32_t>(*id) : own;
}

/// Whoever owns a FIFO or a terminal can read what goes into it.
void check_owner(const struct stat &status, const std::string &path)
{
    const uid_t owner = status.st_uid;
    if (owner != 0 && owner != geteuid() && owner != askers_id("SUDO_UID", geteuid()))
        throw Error(fmt::format("{} is a {} of another user (uid {})", path,
                                S_ISFIFO(status.st_mode) ? "FIFO" : "special file", owner),
                    "Name another file, or '-' for standard output.");
}

/// Checked before, since opening a FIFO waits for its reader, and after, since names can move.
Fd open_special(const std::string &path, struct stat status)
{
    check_owner(status, path);
    Fd fd = open_file(path, O_WRONLY | O_NOCTTY);
    if (fstat(fd.get(), &status) != 0 || S_ISREG(status.st_mode))
        throw Error(path + " changed while it was being opened");
    check_owner(status, path);
    return fd;
}

/// These fail only where a file system keeps no modes or owners, as on FAT.
void grant(const Fd &fd, Readers readers)
{
    if (readers == Readers::anyone) {
        const mode_t mask = umask(0);
        umask(mask);
        fchmod(fd.get(), 0666 & ~mask);
    } else if (const uid_t asker = askers_id("SUDO_UID", geteuid()); asker != geteuid()) {
        [[maybe_unused]] const int result =
            fchown(fd.get(), asker, askers_id("SUDO_GID", getegid()));
    }
}

} // namespace

AtomicFile::AtomicFile(std::string path, Readers readers) : path_(std::move(path))
{
    if (path_ == "-")
        return;
    if (struct stat status{}; stat(path_.c_str(), &status) == 0) {
        if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
            fd_ = open_special(path_, status);
            return;
        }
        if (S_ISDIR(status.st_mode))
            throw SystemError(EISDIR, "cannot create " + path_);
        path_ = resolve_path(path_); // Replace the file, not a link to it.
    }

    std::string name = path_ + ".XXXXXX";
    fd_ = Fd(mkostemp(name.data(), O_CLOEXEC)); // with mode 0600
    if (const int code = errno; fd_.get() < 0)
        throw SystemError(code, "cannot create " + path_);
    temporary_ = std::move(name);
    grant(fd_, readers);
}

AtomicFile::~AtomicFile()
{
    if (!temporary_.empty())
        unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes)
{
    if (path_ == "-")
        write_out(bytes);
    else
        write_all(fd_, bytes, path_);
}

void AtomicFile::commit()
{
    if (temporary_.empty())
        return;
    if (fsync(fd_.get()) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) {
        const int code = errno;
        throw SystemError(code, "cannot write " + path_);
    }
    temporary_.clear();
}

} // namespace dca
