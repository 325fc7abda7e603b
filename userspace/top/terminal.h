// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "top/frame.h"

#include <optional>

struct screen;

namespace dca {

/// The terminal under ncurses, which is put back as it was when this goes.
class Terminal {
public:
    Terminal();
    ~Terminal();
    Terminal(const Terminal &) = delete;
    Terminal &operator=(const Terminal &) = delete;

    [[nodiscard]] static Size size();
    /// Whether the locale can show block characters.
    [[nodiscard]] static bool unicode();
    /// Whether the other end has gone, so that no key will ever come.
    [[nodiscard]] static bool hung_up();

    void draw(const Frame &frame) const;
    /// A Key or a character, if one is waiting.
    [[nodiscard]] static std::optional<int> next_key();

private:
    struct screen *screen_ = nullptr;
    bool colour_ = false;
};

} // namespace dca
