// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "model/trace_event.h"
#include "util/file.h"
#include "util/stop_signals.h"

#include <memory>

struct tracefs_instance;

namespace dca {

/// A tracefs instance of this process's own, which leaves everyone else's tracing alone.
class TraceInstance {
public:
    static constexpr uint64_t default_buffer_size = uint64_t{4} << 20;

    /// Starts to record. The kernel applies as much of `filter` as each event has fields for.
    explicit TraceInstance(const TraceFilter &filter, uint64_t buffer_size = default_buffer_size);

    [[nodiscard]] size_t event_count() const { return event_count_; }

    /// Waits for text. After a stop signal or the deadline it hands over what is left, then 0.
    size_t read(std::span<char> buffer, const StopSignals &signals,
                std::optional<StopSignals::Clock::time_point> deadline);

private:
    void enable(const char *system, const TraceFilter &filter);
    [[nodiscard]] std::string path(std::string_view file) const;

    std::unique_ptr<tracefs_instance, void (*)(tracefs_instance *)> instance_;
    Fd pipe_; ///< Closed first, since an instance with an open file cannot be removed.
    size_t event_count_ = 0;
    bool recording_ = true;
};

} // namespace dca
