// SPDX-License-Identifier: GPL-2.0
#include "top/terminal.h"

#include "util/error.h"
#include "util/output.h"

#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>

#define NCURSES_NOMACROS
#include <curses.h>

namespace dca {
namespace {

/// How long Esc may be followed by the rest of an arrow key.
constexpr int escape_delay_ms = 50;

/// Each colour pair has the number of its foreground.
int attributes_of(Role role, bool colour)
{
    const auto in = [colour](int foreground) {
        return colour ? static_cast<attr_t>(COLOR_PAIR(foreground)) : A_NORMAL;
    };
    switch (role) {
    case Role::title:
        return A_BOLD;
    case Role::heading:
        return static_cast<int>(colour ? A_REVERSE | in(COLOR_CYAN) : A_BOLD | A_UNDERLINE);
    case Role::selected:
        return A_REVERSE;
    case Role::graph:
        return static_cast<int>(in(COLOR_CYAN));
    case Role::good:
        return static_cast<int>(in(COLOR_GREEN));
    case Role::bad:
        return static_cast<int>(in(COLOR_RED));
    case Role::hint:
        return A_DIM;
    default:
        return A_NORMAL;
    }
}

} // namespace

Terminal::Terminal()
{
    (void)std::setlocale(LC_CTYPE, "");
    screen_ = newterm(nullptr, stdout, stdin);
    if (screen_ == nullptr)
        throw Error("this terminal's type is not known", "Set TERM, for example to xterm.");

    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    set_escdelay(escape_delay_ms);
    curs_set(0);
    colour_ = colour_allowed() && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (const short foreground : {COLOR_RED, COLOR_GREEN, COLOR_CYAN}) {
        if (colour_)
            init_pair(foreground, foreground, -1);
    }
}

Terminal::~Terminal()
{
    endwin();
    delscreen(screen_);
}

Size Terminal::size()
{
    return {static_cast<size_t>(getmaxx(stdscr)), static_cast<size_t>(getmaxy(stdscr))};
}

bool Terminal::unicode()
{
    return std::string_view(nl_langinfo(CODESET)) == "UTF-8";
}

bool Terminal::hung_up()
{
    pollfd input{STDIN_FILENO, 0, 0};
    return poll(&input, 1, 0) > 0;
}

void Terminal::draw(const Frame &frame) const
{
    erase();
    for (int y = 0; y < static_cast<int>(frame.size()); y++) {
        move(y, 0);
        clrtoeol();
        Role role = Role::plain;
        for (const Piece &piece : frame[static_cast<size_t>(y)]) {
            role = piece.role;
            attrset(attributes_of(role, colour_));
            addstr(piece.text.c_str());
        }
        if ((role == Role::heading || role == Role::selected) && getcury(stdscr) == y)
            hline(' ', getmaxx(stdscr));
    }
    refresh();
}

std::optional<int> Terminal::next_key()
{
    switch (const int key = getch()) {
    case ERR:
        return std::nullopt;
    case KEY_UP:
        return key_up;
    case KEY_DOWN:
        return key_down;
    case KEY_PPAGE:
        return key_page_up;
    case KEY_NPAGE:
        return key_page_down;
    case KEY_HOME:
        return key_home;
    case KEY_END:
        return key_end;
    case KEY_ENTER:
        return key_enter;
    case KEY_BACKSPACE:
    case '\b':
    case '\x7f':
        return key_erase;
    default:
        // The rest, a resize among them, only have the screen drawn again.
        return key < KEY_CODE_YES ? key : 0;
    }
}

} // namespace dca
