// SPDX-License-Identifier: GPL-2.0
// What RDMA netlink knows of every device, whatever its driver. It needs no privilege.
#pragma once

#include "model/connection.h"

#include <sys/types.h>

#include <functional>
#include <memory>

struct nl_sock;

namespace dca {

/// Failures are thrown as SystemError; a device that goes away meanwhile just has nothing to list.
class Netlink {
public:
    /// `network` is as in Device. In `rdma system`'s exclusive mode, each has its own devices.
    explicit Netlink(std::string network = {});

    /// With their ports, resource counts, driver and bus address.
    std::vector<Device> devices(bool port_counters);
    /// Sorted by QPN. Their PIDs are those of processes, where the kernel gives threads.
    std::vector<Qp> qps(uint32_t device);
    /// The processes that have the device open.
    std::vector<Pid> users(uint32_t device);

    std::optional<uint32_t> index_of(std::string_view device);

    struct CharDevice {
        std::string name; ///< in /dev/infiniband
        dev_t number = 0;
    };
    /// That of the client "uverbs" for a device, or of "rdma_cm" for none. Loads the client.
    std::optional<CharDevice> char_device(const char *client, std::optional<uint32_t> device);

    void add_cm_ids(const Device &device, std::vector<CmId> &ids);

    using Details = std::vector<std::pair<std::string, std::string>>;
    /// What `rdma res show qp -dd` adds for one QP.
    Details qp_details(uint32_t device, uint32_t qpn);

    class Attributes;
    using Handler = std::function<void(const Attributes &)>;
    /// Hands each message of one read to `handle`, and tells whether more are to come.
    static bool take_messages(void *bytes, int size, const Handler &handle);

private:
    struct Key {
        int type;
        uint32_t value;
        const char *text = nullptr; ///< in place of the value
    };

    void request(int command, int flags, const std::vector<Key> &keys, const Handler &handle);
    void each_resource(uint32_t device, int command, int table, const Handler &handle);
    std::map<uint32_t, Pid> pd_owners(uint32_t device);
    void read_ports(Device &device, bool counters);
    Pid process_of(const Attributes &resource);

    std::string network_;
    std::unique_ptr<nl_sock, void (*)(nl_sock *)> socket_;
    std::map<Pid, Pid> processes_; ///< by thread
};

} // namespace dca
