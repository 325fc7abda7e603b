// SPDX-License-Identifier: GPL-2.0
// What passes between `top`'s screen and its terminal.
#pragma once

#include <string>
#include <vector>

namespace dca {

enum class Role { plain, title, heading, selected, graph, good, bad, hint };

struct Piece {
    std::string text; ///< printable
    Role role = Role::plain;
};

/// One line. A heading or a selection at its end runs on to the edge of the screen.
using Line = std::vector<Piece>;
using Frame = std::vector<Line>;

struct Size {
    size_t width = 80;
    size_t height = 24;
};

/// Other keys are their character; those beyond ASCII come a byte at a time.
enum Key : int {
    key_up = 0x100,
    key_down,
    key_page_up,
    key_page_down,
    key_home,
    key_end,
    key_erase
};
constexpr int key_enter = '\n';
constexpr int key_escape = 0x1b;

} // namespace dca
