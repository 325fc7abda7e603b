// SPDX-License-Identifier: GPL-2.0
// Usage: mesh DIRECTORY [ACK-TIMEOUT]
//
// Runs on every node of $DCA_NODES at once. Each takes the only device that it sees, connects an RC
// QP to each other node, WRITEs its address there, and checks that it has got all of theirs. They
// meet through files in DIRECTORY. With ACK-TIMEOUT it then goes on writing until a request fails.
#include "workload/verbs/objects.h"
#include "workload/verbs/qp.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>
#include <thread>

namespace {

using namespace dca::verbs;
using namespace std::chrono_literals;

constexpr uint32_t slot_size = INET_ADDRSTRLEN;
constexpr uint8_t patient = 20; // 4 s, for many nodes on few CPUs

void require(bool condition, const std::string &complaint)
{
    if (!condition)
        throw std::runtime_error(complaint);
}

std::string variable(const char *name)
{
    const char *value = std::getenv(name);
    require(value != nullptr, std::string(name) + " is not set");
    return value;
}

template <typename T>
std::vector<T> words_of(std::istream &&stream)
{
    return {std::istream_iterator<T>(stream), {}};
}

Context open_only_device()
{
    require(device_names() == std::vector{variable("DCA_DEVICE")}, "it sees other devices");
    return open_device(device_names().front());
}

class Mesh {
public:
    Mesh(std::filesystem::path directory, uint8_t timeout) : directory_(std::move(directory))
    {
        std::ranges::copy(nodes_.at(self_), slots_.bytes().begin() + self_ * slot_size);
        std::vector<uint64_t> card{slots_.address(), slots_.rkey()};
        for (size_t node = 0; node < nodes_.size(); node++)
            card.push_back(qps_.emplace_back(create_qp(pd_.get(), {.send_cq = cq_.get()}))->qp_num);
        cards_ = exchange("card", card);

        const Address local = address_at(context_.get(), std::stoi(variable("DCA_GID_INDEX")));
        for (const size_t node : others()) {
            Address remote;
            inet_pton(AF_INET6, ("::ffff:" + nodes_[node]).c_str(), &remote.gid);
            connect(qps_[node].get(),
                    {.local = local,
                     .remote = remote,
                     .remote_qpn = static_cast<uint32_t>(cards_[node].at(2 + self_)),
                     .mtu = IBV_MTU_4096,
                     .timeout = timeout});
        }
        exchange("connected", {});
    }

    void write_to_all()
    {
        for (const size_t node : others()) {
            ibv_sge sge = slots_.sge(self_ * slot_size, slot_size);
            ibv_send_wr request{.wr_id = node + 1,
                                .sg_list = &sge,
                                .num_sge = 1,
                                .opcode = IBV_WR_RDMA_WRITE,
                                .send_flags = IBV_SEND_SIGNALED};
            request.wr.rdma = {cards_[node][0] + self_ * slot_size,
                               static_cast<uint32_t>(cards_[node][1])};
            ibv_send_wr *bad = nullptr;
            check(ibv_post_send(qps_[node].get(), &request, &bad), "cannot post");
        }
        for (size_t done = 1; done < nodes_.size(); done++) {
            ibv_wc wc{};
            while (ibv_poll_cq(cq_.get(), 1, &wc) == 0)
                std::this_thread::sleep_for(20ms);
            require(wc.status == IBV_WC_SUCCESS, ibv_wc_status_str(wc.status));
        }
    }

    void verify()
    {
        exchange("written", {});
        for (const size_t node : others()) {
            require(std::memcmp(&slots_.bytes()[node * slot_size], nodes_[node].c_str(),
                                nodes_[node].size() + 1) == 0,
                    "nothing came from " + nodes_[node]);
        }
        std::cout << nodes_[self_] << " heard from " << others().size() << std::endl;
    }

private:
    [[nodiscard]] std::vector<size_t> others() const
    {
        std::vector<size_t> others;
        for (size_t node = 0; node < nodes_.size(); node++) {
            if (node != self_)
                others.push_back(node);
        }
        return others;
    }

    /// Gives `ours` to every node, and waits for each one's.
    std::vector<std::vector<uint64_t>> exchange(const std::string &round,
                                                const std::vector<uint64_t> &ours)
    {
        const auto file = [&](size_t node) { return directory_ / (round + '.' + nodes_[node]); };
        {
            std::ofstream draft(directory_ / nodes_[self_]);
            std::ranges::copy(ours, std::ostream_iterator<uint64_t>(draft, " "));
        }
        std::filesystem::rename(directory_ / nodes_[self_], file(self_));

        std::vector<std::vector<uint64_t>> all;
        for (size_t node = 0; node < nodes_.size(); node++) {
            while (!std::filesystem::exists(file(node)))
                std::this_thread::sleep_for(10ms * nodes_.size());
            all.push_back(words_of<uint64_t>(std::ifstream(file(node))));
        }
        return all;
    }

    std::filesystem::path directory_;
    std::vector<std::string> nodes_ =
        words_of<std::string>(std::istringstream(variable("DCA_NODES")));
    size_t self_ = std::ranges::find(nodes_, variable("DCA_ADDRESS")) - nodes_.begin();
    Context context_ = open_only_device();
    Pd pd_ = alloc_pd(context_.get());
    Region slots_{pd_.get(), nodes_.size() * slot_size};
    Cq cq_ = create_cq(context_.get(), static_cast<int>(nodes_.size()));
    std::vector<Qp> qps_;
    std::vector<std::vector<uint64_t>> cards_; ///< each node's address, rkey, and QPN for each node
};

} // namespace

int main(int argc, char **argv)
try {
    require(argc == 2 || argc == 3, "usage: mesh DIRECTORY [ACK-TIMEOUT]");
    Mesh mesh(argv[1], argc == 3 ? std::stoi(argv[2]) : patient);
    mesh.write_to_all();
    mesh.verify();
    if (argc == 2)
        return 0;
    for (;; std::this_thread::sleep_for(20ms))
        mesh.write_to_all();
} catch (const std::exception &error) {
    std::cerr << "mesh: " << error.what() << '\n';
    return 1;
}
