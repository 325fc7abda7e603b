// SPDX-License-Identifier: GPL-2.0
// Getting dumps and snapshots: from a running device, or from what was saved.
#pragma once

#include "model/diagnosis.h"
#include "sources/source.h"

namespace dca {

/// Answers keys. What was saved answers from the records that it has.
class Dumper {
public:
    /// A device's `dump`.
    Dumper(const Source &source, const Device &device);
    /// Saved replies; `name` is for messages.
    Dumper(std::string bytes, std::string name);

    /// Nothing but an error in Reply::errors if the device has gone.
    dump::Reply ask(const dump::Key &key);
    /// The same for an object, followed by whatever it refers to.
    std::vector<dump::Reply> follow(const dump::Key &key);

    /// Unlike ask(), these add nothing to bytes().
    dump::Reply look(const dump::Key &key);
    dump::Reply menu() { return look({"MENU"}); }

    /// Empty for a running device.
    [[nodiscard]] const std::vector<dump::Reply> &saved() const { return saved_; }
    /// Every reply so far, as it came.
    [[nodiscard]] const std::string &bytes() const { return bytes_; }
    /// Each names the file and the offset.
    [[nodiscard]] const std::vector<std::string> &problems() const { return problems_; }

private:
    std::vector<dump::Reply> take(std::string_view bytes);
    [[nodiscard]] dump::Reply select(const dump::Key &key) const;

    std::string name_;
    bool live_ = false;
    std::string bytes_;
    std::vector<dump::Reply> saved_;
    std::vector<std::string> problems_;
};

/// The devices of `model` that have dumps. Throws the reason if none has.
std::vector<Device> dca_devices(const Model &model);

/// What --file names; "-" is standard input.
Dumper read_dump_file(const std::string &path);
Dumper read_snapshots(const Source &source, const Device &device);

/// What a bundle keeps as the `dump` of a running device. Throws if that is too large.
std::string collect_dump(const Source &source, const Device &device);

/// From those of `devices` that are ours: for explain_failures(), and for find_waits().
Evidence read_past(const Source &source, const std::vector<Device> &devices);
Evidence read_present(const Source &source, const std::vector<Device> &devices);

/// Fills in Evidence::far_ends for the failures of a cluster's nodes.
void read_far_ends(const Source &source, std::vector<Device> devices, Evidence &evidence);

} // namespace dca
