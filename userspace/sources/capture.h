// SPDX-License-Identifier: GPL-2.0
// The module's capture of packets.
#pragma once

#include "model/packet.h"
#include "sources/source.h"
#include "util/file.h"
#include "util/units.h"

#include <functional>

namespace dca {

/// A packet must match each of these that is given.
struct CaptureFilter {
    std::vector<std::string> devices;
    std::optional<Pid> pid;
    std::vector<uint32_t> qpns;
    std::optional<Direction> direction;
};

struct CaptureOptions {
    static constexpr uint32_t whole_frames = 9216;

    CaptureFilter filter;
    uint64_t buffer_size = 32 * megabyte;
    uint32_t snap_length = whole_frames;
};

/// Captures from when it is made. Only stop() may be called from a second thread.
class Capture {
public:
    using Sink = std::function<void(const Packet &)>;

    /// Throws an Error that says what is wrong or missing.
    Capture(const Source &source, const CaptureOptions &options);

    /// Readable when read() would not wait.
    [[nodiscard]] int fd() const { return file_.get(); }
    /// Waits for packets, and passes on those that have come. Returns false after the last.
    bool read(const Sink &sink);
    /// The packets that have been captured can still be read.
    void stop() const;

    /// The devices that it covered at first.
    [[nodiscard]] const std::vector<std::string> &devices() const { return devices_; }
    /// Packets missed after the last, once read() has returned false.
    [[nodiscard]] uint64_t missed_at_end() const { return missed_at_end_; }

private:
    std::string path_;
    Fd file_;
    std::vector<std::string> devices_;
    std::vector<char> buffer_;
    size_t filled_ = 0; ///< with the start of a record
    uint64_t missed_at_end_ = 0;
};

} // namespace dca
