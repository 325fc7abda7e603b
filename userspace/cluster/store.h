// SPDX-License-Identifier: GPL-2.0
// The cluster's directory, under its lock: the record, and the files that hold the namespaces.
#pragma once

#include "model/cluster.h"
#include "util/file.h"

#include <functional>

namespace dca::cluster {

/// One command at a time holds it. Throws Error without root's privileges.
class Store {
public:
    /// For `up` and `down`: makes the directory if need be.
    static Store create();
    /// Throws Error unless a cluster is up.
    static Store open();

    Cluster cluster;

    void save();
    /// From here on no cluster is up, though its parts may be there.
    void remove_record();
    /// Lets go of every namespace, and removes every file but the lock.
    void clear();
    /// The same, and then the lock and the directory.
    void destroy() &&;

private:
    explicit Store(Fd lock);

    Fd lock_;
};

/// Makes a namespace of the type CLONE_NEWNET or CLONE_NEWUTS, which the file `path` then holds,
/// and runs `prepare` in it.
void make_namespace(int type, const std::string &path, const std::function<void()> &prepare);

/// False for the bare file that an interrupted make_namespace() leaves.
bool holds_namespace(const std::string &path);

/// A file that anybody can read, whatever the umask. It appears whole.
void publish(const std::string &path, std::string_view text);

} // namespace dca::cluster
