// SPDX-License-Identifier: GPL-2.0
// A bundle is a gzipped tar archive of a machine's state. docs/tool.md describes its files.
#pragma once

#include "model/finding.h"
#include "model/model.h"
#include "sources/tree.h"

#include <ctime>

namespace dca {

/// Raise it when an older tool would misread the files, and add a sample to the tests.
constexpr unsigned bundle_version = 1;

namespace bundle_paths {
constexpr const char *manifest = "manifest.json";
constexpr const char *devices = "devices.json";
constexpr const char *doctor = "doctor.json";
constexpr const char *cm_ids = "cm_ids.txt";
constexpr const char *cluster = "cluster.txt";
constexpr const char *trace = "trace.txt";
constexpr const char *kernel_log = "kernel.log";
constexpr const char *debugfs = "debugfs/";
constexpr const char *parameters = "parameters/";
} // namespace bundle_paths

constexpr const char *make_a_bundle = "'rdma-dca-stat bundle FILE' makes one.";

/// The archive of `files` and a manifest. Throws Error if it would be past the limits.
std::string pack_bundle(Files files);

/// Unpacks into memory only. Throws Error, under `name`, for anything but a whole bundle of a
/// known version within the limits.
Files unpack_bundle(std::string_view archive, const std::string &name);

/// The same for an archive, "-", or the folder that a bundle was unpacked into.
Files read_bundle(const std::string &path);
/// Whether a file starts as a gzip or tar file does.
bool is_archive(std::string_view bytes);

std::string make_manifest(std::time_t now);
/// Throws Error unless `files` have the manifest of a version that this tool reads.
void check_manifest(const Files &files, const std::string &name);

/// The part of the model that does not come from debugfs, as JSON, and back.
std::string save_devices(const Model &model);
Model load_devices(std::string_view json, const std::string &name);

Findings load_findings(std::string_view json, const std::string &name);

} // namespace dca
