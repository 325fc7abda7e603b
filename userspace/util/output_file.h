// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/file.h"

namespace dca {

enum class Readers {
    asker,  ///< the user who ran the tool; under sudo, its caller
    anyone, ///< as far as the umask allows
};

/// A file that appears whole at commit(), or not at all. "-" is standard output; that, a device
/// and a FIFO are written directly, unless they are another user's.
class AtomicFile {
public:
    /// Most of what the tool saves holds memory keys and programs' addresses.
    explicit AtomicFile(std::string path, Readers readers = Readers::asker);
    ~AtomicFile();
    AtomicFile(const AtomicFile &) = delete;
    AtomicFile &operator=(const AtomicFile &) = delete;

    void write(std::string_view bytes);
    void commit();

private:
    std::string path_;
    std::string temporary_;
    Fd fd_;
};

} // namespace dca
