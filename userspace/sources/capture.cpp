// SPDX-License-Identifier: GPL-2.0
#include "sources/capture.h"

#include "diag/capture_format.h"
#include "sources/injector.h"
#include "util/output.h"
#include "util/text.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace dca {
namespace {

static_assert(CaptureOptions::whole_frames == DCA_CAPTURE_MAX_SNAP);

void check_limits(const CaptureOptions &options)
{
    if (options.buffer_size < DCA_CAPTURE_MIN_BUFFER ||
        options.buffer_size > DCA_CAPTURE_MAX_BUFFER)
        throw UsageError(fmt::format("--buffer-size must be from {} to {}",
                                     format_size(DCA_CAPTURE_MIN_BUFFER),
                                     format_size(DCA_CAPTURE_MAX_BUFFER)));
    if (std::max(options.filter.devices.size(), options.filter.qpns.size()) >
        DCA_CAPTURE_MAX_CHOICES)
        throw UsageError(fmt::format("a capture can name at most {} devices and QPs each",
                                     DCA_CAPTURE_MAX_CHOICES),
                         "Name none to capture them all.");
    if (std::ranges::count(options.filter.qpns, 0) != 0)
        throw UsageError("--qp: no QP has the number 0");
    if (options.filter.pid > Pid{INT32_MAX})
        throw UsageError("--pid: no process has so high a number");
}

/// debugfs lists the devices of every namespace.
std::vector<std::string> choose_devices(const Source &source, const CaptureFilter &filter)
{
    std::vector<std::string> present = source.debugfs().list(std::string(drivers::dca));
    for (const std::string &name : filter.devices) {
        if (std::ranges::find(present, name) == present.end())
            throw Error(fmt::format("there is no dca device named {}", name),
                        present.empty()
                            ? mends::add_device
                            : fmt::format("The dca devices are: {}.", join(present, ", ")));
    }
    return filter.devices.empty() ? present : filter.devices;
}

dca_capture_request make_request(const CaptureOptions &options)
{
    const CaptureFilter &filter = options.filter;
    dca_capture_request request{
        .version = DCA_CAPTURE_VERSION,
        .buffer_size = static_cast<uint32_t>(options.buffer_size),
        .snap_length = options.snap_length,
        .directions = (filter.direction != Direction::out ? DCA_CAPTURE_IN : 0U) |
                      (filter.direction != Direction::in ? DCA_CAPTURE_OUT : 0U),
        .pid = filter.pid ? static_cast<int32_t>(*filter.pid) : DCA_CAPTURE_ANY_PID,
    };
    std::ranges::copy(filter.qpns, std::begin(request.qpn));
    for (size_t i = 0; i < filter.devices.size(); i++)
        filter.devices[i].copy(std::data(request.device[i]), DCA_CAPTURE_NAME_LEN - 1);
    return request;
}

[[noreturn]] void explain_refused_capture(int code, const dca_capture_request &request)
{
    switch (code) {
    case ESRCH:
        throw Error(fmt::format("there is no process {}", request.pid));
    case ENOMEM:
        throw Error("the kernel has no memory for the buffer", "Give a smaller --buffer-size.");
    case EPROTO:
        throw Error("the loaded module captures in another format than this tool's",
                    "Use the module and the tool of one release.");
    default:
        throw SystemError(code, "cannot start the capture",
                          code == EPERM ? "It takes CAP_SYS_ADMIN." : "");
    }
}

} // namespace

Capture::Capture(const Source &source, const CaptureOptions &options)
    : path_(source.debugfs().locate(test_files::capture)), buffer_(megabyte)
{
    check_limits(options);
    file_ = open_capture(source);
    devices_ = choose_devices(source, options.filter);

    const dca_capture_request request = make_request(options);
    if (write(file_.get(), &request, sizeof(request)) < 0)
        explain_refused_capture(errno, request);
}

bool Capture::read(const Sink &sink)
{
    const size_t got = read_some(file_, std::span(buffer_).subspan(filled_), path_);
    std::string_view rest(buffer_.data(), filled_ + got);

    for (dca_capture_record record{}; rest.size() >= sizeof(record);) {
        std::memcpy(&record, rest.data(), sizeof(record));
        const size_t size = sizeof(record) + record.name_len + record.kept;
        if (rest.size() < size)
            break;

        if (record.length == 0)
            missed_at_end_ = record.missed;
        else
            sink({.unix_ns = record.time,
                  .device = rest.substr(sizeof(record), record.name_len),
                  .direction = record.direction == DCA_CAPTURE_IN ? Direction::in : Direction::out,
                  .bytes = rest.substr(size - record.kept, record.kept),
                  .length = record.length,
                  .missed = record.missed});
        rest.remove_prefix(size);
    }

    std::memmove(buffer_.data(), rest.data(), rest.size());
    filled_ = rest.size();
    return got != 0;
}

void Capture::stop() const
{
    write_all(file_, "stop", path_);
}

} // namespace dca
