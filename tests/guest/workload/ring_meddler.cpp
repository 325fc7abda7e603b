// SPDX-License-Identifier: GPL-2.0
// Usage: ring-meddler DEVICE SEED MESSAGES
//
// Verified traffic, during which the program does to its own ring mappings all that a program may:
// it forks, moves them, splits them and reads any page. None of that may change their content.
// At the end it unmaps them while their QPs live, with receives posted.
#include "support/mappings.h"
#include "util/error.h"
#include "util/output.h"
#include "util/units.h"
#include "workload/session.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>

namespace dca::workload {
namespace {

using Mapping = std::pair<char *, size_t>;

void *mapped(void *address, const char *action)
{
    if (address == MAP_FAILED)
        throw SystemError(errno, action);
    return address;
}

/// Keeps an address range from being given to anything else.
void *reserve(void *address, size_t size)
{
    const int fixed = address != nullptr ? MAP_FIXED : 0;
    return mapped(mmap(address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | fixed, -1, 0),
                  "cannot reserve addresses");
}

class Meddler {
public:
    Meddler(std::vector<Mapping> rings, uint64_t seed) : rings_(std::move(rings)), random_(seed) {}

    void meddle()
    {
        const auto [start, size] = rings_[random_() % rings_.size()];
        char *page = start + random_() % (size / page_size_) * page_size_;
        switch (random_() % 8) {
        case 0:
            read_in_child(start, size);
            break;
        case 1:
        case 2:
            move_away_and_back(start, size);
            break;
        case 3:
        case 4:
            split_and_join(page);
            break;
        default:
            touch(page, page_size_);
        }
    }

    void unmap_all() const
    {
        for (const auto &[start, size] : rings_)
            reserve(start, size);
    }

private:
    void touch(const void *start, size_t size) const
    {
        for (size_t offset = 0; offset < size; offset += page_size_)
            (void)static_cast<const volatile char *>(start)[offset];
    }

    void read_in_child(char *start, size_t size) const
    {
        const pid_t child = fork();
        if (child == 0) {
            // A mapping that is not inherited cannot be read.
            if (msync(start, size, MS_ASYNC) == 0)
                touch(start, size);
            munmap(start, page_size_);
            _exit(0);
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            throw Error(fmt::format("a child that read a ring ended with status {:#x}", status));
    }

    void move_away_and_back(char *start, size_t size) const
    {
        // Page by page, since one call cannot move a mapping that has been split.
        for (char *page = start; page < start + size; page += page_size_) {
            void *away = move(page, reserve(nullptr, page_size_));
            touch(away, page_size_);
            move(away, page);
        }
    }

    void *move(void *from, void *to) const
    {
        return mapped(mremap(from, page_size_, page_size_, MREMAP_MAYMOVE | MREMAP_FIXED, to),
                      "cannot move a ring");
    }

    void split_and_join(char *page) const
    {
        verbs::check(mprotect(page, page_size_, PROT_READ), "cannot protect a ring");
        touch(page, page_size_);
        verbs::check(mprotect(page, page_size_, PROT_READ | PROT_WRITE), "cannot unprotect a ring");
    }

    const size_t page_size_ = static_cast<size_t>(getpagesize());
    std::vector<Mapping> rings_;
    std::mt19937_64 random_;
};

void run(const std::string &device, uint64_t seed, uint64_t messages)
{
    Spec spec;
    spec.device = device;
    spec.shape = {
        .qps = 16, .receives = 100, .min_size = 0, .window = 8, .ack_timeout = 18, .seed = seed};
    spec.traffic.ops = {Op::send, Op::write, Op::read, Op::fetch_add};
    Session session(spec);

    const auto others = test::shared_mappings();
    session.create_qps([] {});
    session.connect_qps([] {});
    std::vector<Mapping> rings;
    for (const auto &[start, size] : test::shared_mappings()) {
        if (!others.contains(start))
            rings.emplace_back(reinterpret_cast<char *>(start), size);
    }
    if (rings.empty())
        throw Error("the QPs have no mapping");

    Meddler meddler(std::move(rings), seed);
    session.drive([&] {
        meddler.meddle();
        return session.totals().messages < messages;
    });
    print("{} verified\n", plural(session.totals().messages, "message"));
    meddler.unmap_all();
}

} // namespace
} // namespace dca::workload

int main(int argc, char **argv)
try {
    if (argc != 4)
        throw dca::UsageError("usage: ring-meddler DEVICE SEED MESSAGES");
    dca::workload::run(argv[1], dca::parse_count(argv[2], 0, UINT64_MAX),
                       dca::parse_count(argv[3], 1, UINT64_MAX));
    dca::flush_out();
    return 0;
} catch (const std::exception &error) {
    dca::warn(error.what());
    return 1;
}
