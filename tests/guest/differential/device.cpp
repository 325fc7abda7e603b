// SPDX-License-Identifier: GPL-2.0
#include "device.h"

#include <fcntl.h>

#include <cstring>

#include "random.h"
#include "workload/verbs/objects.h"

namespace differential {
namespace {

std::vector<uint64_t> first_contents()
{
    std::vector<uint64_t> words(kArenaBytes / sizeof(uint64_t));
    Random random(0);
    for (size_t i = 0; i < words.size(); ++i) {
        const bool is_target = i * sizeof(uint64_t) / kZoneBytes == kTarget;
        words[i] = is_target && i % 2 == 0 ? 0 : random.next();
    }
    return words;
}

} // namespace

Device::Device(const std::string &name)
    : name(name), context(verbs::open_device(name)), pd(verbs::alloc_pd(context.get())),
      channel(verbs::create_channel(context.get())),
      addresses{verbs::find_address(context.get(), verbs::Family::kIpv4),
                verbs::find_address(context.get(), verbs::Family::kIpv6)},
      other_pd_(verbs::alloc_pd(context.get())), arena_(std::make_unique<Arena>())
{
    for (const int fd : {context->async_fd, channel->fd})
        verbs::check(fcntl(fd, F_SETFL, O_NONBLOCK), "cannot make events non-blocking");

    const auto must_register = [&](const Region &region) {
        return verbs::Mr(verbs::checked(register_region(region), "cannot register the arena"));
    };
    keys.fill(must_register(kStandingRegions[kFull])->lkey);
    for (const Region &region : kStandingRegions)
        keys[region.span.key] = regions_.emplace_back(must_register(region))->lkey;
    keys[kForged] = keys[kFull] ^ 1;

    for (const verbs::Address &address : addresses) {
        const ibv_ah_attr plain = verbs::path_between(address, address);
        ibv_ah_attr marked = plain;
        marked.grh.traffic_class = 0x68;
        marked.grh.hop_limit = 3;
        handles_.push_back(verbs::create_ah(pd.get(), plain));
        handles_.push_back(verbs::create_ah(pd.get(), marked));
        handles_.push_back(verbs::create_ah(other_pd_.get(), plain));
    }
}

void Device::refill() const
{
    static const std::vector<uint64_t> contents = first_contents();
    std::memcpy(arena().data(), contents.data(), kArenaBytes);
}

// The iova keeps the memory's offset in its page. Otherwise rxe misplaces data, and may warn.
ibv_mr *Device::register_region(const Region &region) const
{
    const Span &span = region.span;
    return ibv_reg_mr_iova2(span.key == kOtherPd ? other_pd_.get() : pd.get(),
                            &arena()[span.offset], span.length, kIova + span.offset, region.access);
}

ibv_ah *Device::address_handle(bool ipv6, Route route) const
{
    const size_t kind = route == Route::kMarked ? 1 : route == Route::kAhOfOtherPd ? 2 : 0;
    return handles_[(ipv6 ? 3 : 0) + kind].get();
}

} // namespace differential
