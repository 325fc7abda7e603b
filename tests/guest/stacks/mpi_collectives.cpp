// SPDX-License-Identifier: GPL-2.0
// Usage: mpirun mpi-collectives
//
// Every rank checks every result, at sizes on both sides of UCX's switch to rendezvous.
// An MPI call that fails ends the job by itself.
#include <mpi.h>

#include <iostream>

#include "support.h"

namespace {

using namespace dca::stacks;

struct World {
    int rank = 0;
    int ranks = 0;
    int size = 0;

    // What one rank has for another.
    Bytes block(int from, int to = 0) const
    {
        return pattern((size * 256 + from) * 256 + to, size);
    }

    // The blocks that a function gives for each rank, end to end.
    template <typename F>
    Bytes joined(F block_of) const
    {
        Bytes all;
        for (int peer = 0; peer < ranks; ++peer) {
            const Bytes part = block_of(peer);
            all.insert(all.end(), part.begin(), part.end());
        }
        return all;
    }

    void verify(const char *name, const Bytes &result, const Bytes &expected) const
    {
        require(result == expected, std::string(name) + " of " + std::to_string(size) +
                                        " bytes is wrong on rank " + std::to_string(rank));
    }
};

void broadcast(const World &world)
{
    const int root = world.size % world.ranks;
    Bytes data = world.block(world.rank);
    MPI_Bcast(data.data(), world.size, MPI_BYTE, root, MPI_COMM_WORLD);
    world.verify("Bcast", data, world.block(root));
}

void all_reduce(const World &world)
{
    Bytes expected(world.size);
    for (int peer = 0; peer < world.ranks; ++peer) {
        const Bytes part = world.block(peer);
        for (size_t i = 0; i < part.size(); ++i) {
            expected[i] ^= part[i];
        }
    }
    Bytes data = world.block(world.rank);
    MPI_Allreduce(MPI_IN_PLACE, data.data(), world.size, MPI_BYTE, MPI_BXOR, MPI_COMM_WORLD);
    world.verify("Allreduce", data, expected);
}

void all_gather(const World &world)
{
    const Bytes mine = world.block(world.rank);
    Bytes all(mine.size() * world.ranks);
    MPI_Allgather(mine.data(), world.size, MPI_BYTE, all.data(), world.size, MPI_BYTE,
                  MPI_COMM_WORLD);
    world.verify("Allgather", all, world.joined([&](int peer) { return world.block(peer); }));
}

void all_to_all(const World &world)
{
    const Bytes out = world.joined([&](int peer) { return world.block(world.rank, peer); });
    Bytes in(out.size());
    MPI_Alltoall(out.data(), world.size, MPI_BYTE, in.data(), world.size, MPI_BYTE, MPI_COMM_WORLD);
    world.verify("Alltoall", in,
                 world.joined([&](int peer) { return world.block(peer, world.rank); }));
}

} // namespace

int main(int argc, char **argv)
try {
    World world;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    for (const int size : {8, 1000, 20001, 400000}) {
        world.size = size;
        broadcast(world);
        all_reduce(world);
        all_gather(world);
        all_to_all(world);
    }
    MPI_Finalize();
    std::cout << "rank " << world.rank << " of " << world.ranks << ": verified\n";
} catch (const std::exception &error) {
    std::cerr << "mpi-collectives: " << error.what() << '\n';
    return 1;
}
