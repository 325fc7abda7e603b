// SPDX-License-Identifier: GPL-2.0
#include "sources/injector.h"

#include "sources/procfs.h"
#include "util/output.h"
#include "util/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace dca {
namespace {

[[noreturn]] void fail_for_lack_of_file(const Source &source, const char *file)
{
    if (source.live() && !module_loaded(drivers::dca))
        throw Error("the rdma_dca module is not loaded", mends::load_module);
    if (source.live() && find_mount("debugfs").empty())
        throw Error("debugfs is not mounted", mends::mount_debugfs);
    throw Error(fmt::format("there is no {}", source.debugfs().locate(file)));
}

[[noreturn]] void explain(const Source &source, const char *file, const SystemError &error)
{
    if (error.gone() || (source.live() && !module_loaded(drivers::dca)))
        fail_for_lack_of_file(source, file);
    if (!error.denied())
        throw error;
    if (geteuid() != 0)
        throw Error(std::string_view(file) == test_files::capture
                        ? "only root can capture packets"
                        : "only root can inject faults and follow processes",
                    mends::be_root);
    throw Error(error.what(), "It takes CAP_SYS_ADMIN, and a kernel that is not locked down.");
}

template <typename Parsed>
Parsed read_with(const Source &source, const char *file, Parsed (*parse)(LineReader &))
{
    try {
        std::optional<std::string> text = source.debugfs().read(file);
        if (!text && source.live() && path_exists(source.debugfs().locate(file)))
            text = ""; // No process has had a device open.
        if (!text)
            fail_for_lack_of_file(source, file);
        LineReader lines(source.debugfs().locate(file), *text);
        return parse(lines);
    } catch (const SystemError &error) {
        explain(source, file, error);
    }
}

Fd open_live(const Source &source, const char *file, int flags)
{
    if (!source.live())
        throw UsageError("this needs the running kernel, not a bundle or a copy of debugfs");
    try {
        return open_file(source.debugfs().locate(file), flags);
    } catch (const SystemError &error) {
        explain(source, file, error);
    }
}

struct Answer {
    bool accepted;
    std::string text; ///< a rule's number, or the reason
};

Answer command(const Source &source, const std::string &line)
{
    const std::string path = source.debugfs().locate(test_files::control);
    const Fd control = open_live(source, test_files::control, O_RDWR);
    const bool accepted = write(control.get(), line.data(), line.size()) >= 0;
    if (const int code = errno; !accepted && code != EINVAL)
        explain(source, test_files::control, SystemError(code, "cannot write " + path));
    return {accepted, std::string(trim(read_all(control, path)))};
}

} // namespace

Rules read_rules(const Source &source)
{
    return read_with(source, test_files::rules, parse_rules);
}

Histories read_histories(const Source &source)
{
    Histories histories = read_with(source, test_files::processes, parse_histories);
    if (histories.processes.empty() && !source.live())
        warn(source.debugfs().locate(test_files::processes) +
             " is empty: no process had opened a device, or the copy failed");
    return histories;
}

uint64_t arm_rule(const Source &source, const Terms &terms)
{
    const Answer answer = command(source, "arm " + format_terms(terms));
    const Figure id = to_number(answer.text);
    if (!answer.accepted || !id)
        throw UsageError("the rule is refused: " + answer.text);
    return *id;
}

void clear_rules(const Source &source, Figure id)
{
    const Answer answer = command(source, id ? fmt::format("clear {}", *id) : "clear");
    if (!answer.accepted)
        throw Error(answer.text, "'rdma-dca-stat inject list' shows the rules.");
}

Fd open_session(const Source &source, const std::map<std::string, uint64_t> &terms)
{
    std::string line;
    for (const auto &[key, value] : terms)
        line += fmt::format("{}={} ", key, value);
    Fd session = open_live(source, test_files::session, O_WRONLY);
    write_all(session, line + '\n', source.debugfs().locate(test_files::session));
    return session;
}

Fd open_capture(const Source &source)
{
    return open_live(source, test_files::capture, O_RDWR);
}

Descendants::Descendants(const Source &source)
    : path_(source.debugfs().locate(test_files::descendants)),
      file_(open_live(source, test_files::descendants, O_RDONLY))
{
}

Histories Descendants::read() const
{
    if (lseek(file_.get(), 0, SEEK_SET) < 0)
        throw SystemError(errno, "cannot rewind " + path_);
    const std::string text = read_all(file_, path_);
    LineReader lines(path_, text);
    return parse_histories(lines);
}

} // namespace dca
