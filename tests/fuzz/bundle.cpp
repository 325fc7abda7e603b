// SPDX-License-Identifier: GPL-2.0
// The input is taken as an archive, and, since few changes get past an archive's checksums, also
// as the devices.json in one.
#include "tool_checks.h"

#include "sources/bundle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace dca;
    const std::string_view input = fuzz::as_text(data, size);

    Files files;
    if (!fuzz::accepts([&] { files = unpack_bundle(input, "input"); }))
        files[bundle_paths::devices] = input;
    fuzz::accepts([&] {
        const Model model = load_devices(files[bundle_paths::devices], "input");
        fuzz::read_and_show(MemoryTree(files, bundle_paths::debugfs, "input"), model);
    });
    return 0;
}
