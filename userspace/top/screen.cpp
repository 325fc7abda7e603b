// SPDX-License-Identifier: GPL-2.0
#include "top/screen.h"

#include "top/overview.h"
#include "util/text.h"

#include <algorithm>

namespace dca {
namespace {

constexpr std::array view_names{"Processes", "Pools", "QPs", "Errors"};
constexpr size_t wide_width = 120;
/// The most lines that the waits, and the recent errors, take below a list.
constexpr size_t note_lines = 4;
/// Below this, the graphs and notes give way to the list.
constexpr size_t roomy_height = 16;
constexpr size_t max_filter = 64;
constexpr size_t far = SIZE_MAX / 2;

void clip_line(Line &line, size_t width)
{
    for (Piece &piece : line) {
        piece.text.resize(clip(piece.text, width).size());
        width -= display_width(piece.text);
    }
}

constexpr std::array<std::pair<const char *, const char *>, 9> key_help{{
    {"1-4, Tab", "Processes, pools, QPs, errors"},
    {"Up, Down, j, k", "Move; also PgUp, PgDn, Home and End"},
    {"Enter", "Open a process's QPs, or a QP's report"},
    {"Esc", "Go back"},
    {"s, <, >", "Sort by the next or previous column"},
    {"r", "Reverse the order"},
    {"/", "Filter by any name, number or state"},
    {"Space", "Pause"},
    {"q", "Quit"},
}};

/// A title, then the first of `texts`, and as many more as fit whole.
void add_notes(Frame &frame, const std::string &title, const std::vector<std::string> &texts,
               size_t width)
{
    if (texts.empty())
        return;
    frame.push_back({{title, Role::title}});
    size_t used = 0;
    for (const std::string &text : texts) {
        const std::vector<std::string> lines = wrap(printable(text), width);
        if (used != 0 && used + lines.size() > note_lines)
            break;
        for (size_t i = 0; i < std::min(lines.size(), note_lines); i++, used++)
            frame.push_back({{lines[i], Role::bad}});
    }
}

} // namespace

Screen::Screen(const Monitor &monitor, Reporter reporter, bool unicode)
    : monitor_(monitor), reporter_(std::move(reporter)), unicode_(unicode)
{
}

bool Screen::wide() const
{
    return size_.width >= wide_width;
}

void Screen::show(View view)
{
    view_ = view;
    filter_.clear();
    scope_.reset();
    opened_.reset();
    followed_.reset();
    cursor_ = first_row_ = 0;
}

Page Screen::build_page() const
{
    const GraphStyle graphs{.cells = wide() ? 20U : 10U, .unicode = unicode_};
    Page page = view_ == View::processes ? process_page(monitor_, graphs)
                : view_ == View::pools   ? pool_page(monitor_, graphs)
                : view_ == View::qps     ? qp_page(monitor_)
                                         : error_page(monitor_);

    if (scope_) {
        std::erase_if(page.table.rows, [&](size_t row) {
            const Target target = page.target(row);
            return target.pid != scope_->pid || target.device != scope_->device;
        });
    }
    if (!filter_.empty())
        page.table.search(filter_);
    if (const Order &order = orders_.at(static_cast<size_t>(view_)); !order.key.empty())
        page.table.sort(page.table.column(order.key), order.reverse);
    return page;
}

bool Screen::press(int key)
{
    if (editing_)
        edit_filter(key);
    else if (key == 'q')
        return false;
    else if (key == '?' || (helping_ && key != 0))
        helping_ = !helping_;
    else if (key >= '1' && key < '1' + static_cast<int>(view_names.size()))
        show(static_cast<View>(key - '1'));
    else if (key == '\t')
        show(static_cast<View>((static_cast<size_t>(view_) + 1) % view_names.size()));
    else if (key == ' ')
        paused_ = !paused_;
    else if (key == key_escape || key == key_erase)
        go_back();
    else if (scroll(key) || opened_)
        return true;
    else if (key == key_enter)
        open_selection();
    else if (key == 's' || key == '>' || key == '<')
        step_sort(key != '<');
    else if (key == 'r')
        order().reverse = !order().reverse;
    else if (key == '/')
        editing_ = true;
    return true;
}

void Screen::edit_filter(int key)
{
    editing_ = key != key_enter && key != key_escape;
    if (key == key_escape) {
        filter_.clear();
    } else if (key == key_erase) {
        while (!filter_.empty() && (filter_.back() & 0xc0) == 0x80) // the rest of a UTF-8 character
            filter_.pop_back();
        if (!filter_.empty())
            filter_.pop_back();
    } else if (key >= ' ' && key < key_up && filter_.size() < max_filter) {
        filter_ += static_cast<char>(key);
    }
}

bool Screen::scroll(int key)
{
    const bool up = key == key_up || key == 'k' || key == key_page_up || key == key_home;
    if (!up && key != key_down && key != 'j' && key != key_page_down && key != key_end)
        return false;
    const size_t step = key == key_home || key == key_end            ? far
                        : key == key_page_up || key == key_page_down ? page_size_
                                                                     : 1;

    size_t &position = opened_ ? first_report_line_ : cursor_;
    position = up ? position - std::min(position, step) : std::min(position + step, far);
    if (opened_)
        return true;

    // On the first row the cursor follows nothing, so that it shows whichever is on top.
    const Page page = build_page();
    cursor_ = std::min(cursor_, std::max<size_t>(page.table.rows.size(), 1) - 1);
    followed_.reset();
    if (cursor_ != 0 && view_ != View::errors)
        followed_ = page.target(page.table.rows[cursor_]);
    return true;
}

void Screen::open_selection()
{
    const Page page = build_page();
    if (cursor_ >= page.table.rows.size())
        return;

    const Target target = page.target(page.table.rows[cursor_]);
    if (target.qpn) {
        opened_ = target;
        first_report_line_ = 0;
    } else if (target.pid) {
        show(View::qps);
        scope_ = target;
    }
}

void Screen::go_back()
{
    if (opened_)
        opened_.reset();
    else if (!filter_.empty())
        filter_.clear();
    else if (scope_)
        show(View::processes);
}

void Screen::step_sort(bool forward)
{
    if (view_ == View::errors)
        return;

    std::vector<std::string> keys;
    for (const Column &column : build_page().table.columns) {
        if (column.key != graph_key && (wide() || !column.detail))
            keys.push_back(column.key);
    }
    const auto current =
        static_cast<size_t>(std::find(keys.begin(), keys.end(), order().key) - keys.begin());
    order() = {keys[(current + (forward ? 1 : keys.size() - 1)) % keys.size()]};
    followed_.reset();
    cursor_ = 0;
}

Line Screen::draw_tabs(const Page &page) const
{
    Line line;
    for (size_t i = 0; i < view_names.size(); i++) {
        const bool shown = i == static_cast<size_t>(view_);
        line.push_back({fmt::format("{}{} {}{}", shown ? '[' : ' ', i + 1, view_names.at(i),
                                    shown ? ']' : ' '),
                        shown ? Role::title : Role::hint});
    }

    std::string status = fmt::format("  {}/{}", std::min(cursor_ + 1, page.table.rows.size()),
                                     page.table.rows.size());
    if (const Order &order = orders_.at(static_cast<size_t>(view_)); !order.key.empty())
        status += fmt::format(" by {}{}", page.table.column(order.key).title,
                              order.reverse ? ", reversed" : "");
    if (scope_)
        status += scope_->pid == unknown_pid
                      ? ", no known process"
                      : fmt::format(", pid {}", scope_->pid.value_or(kernel_pid));
    if (!filter_.empty())
        status += ", /" + printable(filter_);
    line.push_back({status});
    return line;
}

Frame Screen::draw_notes() const
{
    Frame notes;
    if (!opened_) {
        std::vector<std::string> texts;
        const std::vector<Diagnosis> &waits = monitor_.waits();
        for (size_t i = 0; i < std::min(waits.size(), note_lines); i++) {
            std::vector<std::string> lines = waits[i].lines();
            texts.push_back(fmt::format("{} {}", lines.at(0), trim(lines.at(1))));
        }
        add_notes(notes, fmt::format("Stuck: {}", waits.size()), texts, size_.width);
    }
    if (view_ != View::errors && !opened_) {
        std::vector<std::string> texts;
        const std::deque<LoggedError> &errors = monitor_.errors();
        for (auto error = errors.rbegin(); error != errors.rend() && texts.size() < note_lines;
             ++error)
            texts.push_back(describe_error(*error));
        add_notes(notes, "Recent errors, newest first", texts, size_.width);
    }

    const Model &model = monitor_.model();
    if (const Gap *gap = model.debugfs_gap    ? &*model.debugfs_gap
                         : model.gaps.empty() ? nullptr
                                              : &model.gaps.front()) {
        for (const std::string &line : wrap(printable(gap->cause), size_.width))
            notes.push_back({{line, Role::bad}});
        for (const std::string &line : wrap(printable(gap->mend), size_.width))
            notes.push_back({{line}});
    }
    return notes;
}

Line Screen::draw_keys() const
{
    if (editing_)
        return {{"Filter: ", Role::title},
                {printable(filter_) + '_'},
                {"  Enter keeps it, Esc drops it", Role::hint}};
    if (helping_)
        return {{"Any key goes back  q quit", Role::hint}};
    if (opened_)
        return {{"Esc back  Up/Down scroll  Space pause  ? help  q quit", Role::hint}};
    return {{"1-4 page  Enter open  Esc back  s sort  / filter  Space pause  ? help  q quit",
             Role::hint}};
}

void Screen::draw_list(Frame &frame, size_t lines)
{
    const Page page = build_page();
    const std::vector<size_t> &rows = page.table.rows;
    if (followed_) {
        const auto found = std::find_if(rows.begin(), rows.end(),
                                        [&](size_t row) { return page.target(row) == followed_; });
        if (found != rows.end())
            cursor_ = static_cast<size_t>(found - rows.begin());
    }
    page_size_ = std::max<size_t>(lines, 3) - 2;
    cursor_ = std::min(cursor_, std::max<size_t>(rows.size(), 1) - 1);
    first_row_ = std::min({first_row_, cursor_, rows.size() - std::min(rows.size(), page_size_)});
    first_row_ = std::max(first_row_, cursor_ + 1 - std::min(cursor_ + 1, page_size_));
    if (view_ == View::errors)
        return draw_errors(frame, page, page_size_);

    const auto first = rows.begin() + static_cast<ptrdiff_t>(first_row_);
    const std::vector<size_t> visible(
        first, first + static_cast<ptrdiff_t>(std::min(page_size_, rows.size() - first_row_)));
    const Layout layout(page.table.columns, visible,
                        {.wide = wide(), .human = true, .width = size_.width});
    frame.push_back(draw_tabs(page));
    frame.push_back({{layout.header(), Role::heading}});
    for (const size_t row : visible)
        frame.push_back({{layout.line(row), row == rows[cursor_] ? Role::selected : Role::plain}});
}

/// An error takes as many lines as it needs, so fewer rows fit.
void Screen::draw_errors(Frame &frame, const Page &page, size_t lines)
{
    const std::vector<size_t> &rows = page.table.rows;
    const Column &column = page.table.columns.front();
    const auto text_of = [&](size_t place) {
        return wrap(cell_text(column.cell(rows[place]), column.kind, true), size_.width);
    };

    size_t first = cursor_;
    for (size_t used = rows.empty() ? 0 : text_of(cursor_).size(); first > 0; first--) {
        used += text_of(first - 1).size();
        if (used > lines)
            break;
    }
    frame.push_back(draw_tabs(page));
    frame.push_back({{column.title, Role::heading}});
    for (size_t place = first; place < std::min(rows.size(), first + lines); place++) {
        for (const std::string &line : text_of(place))
            frame.push_back({{line, place == cursor_ ? Role::selected : Role::plain}});
    }
}

void Screen::draw_report(Frame &frame, size_t lines)
{
    const Frame report = reporter_(opened_.value_or(Target()), size_.width);
    page_size_ = std::max<size_t>(lines, 2) - 1;
    const size_t body = report.size() - 1; // Its title stays in place.
    first_report_line_ = std::min(first_report_line_, body - std::min(body, page_size_));

    frame.push_back(report.front());
    frame.insert(frame.end(), report.begin() + 1 + static_cast<ptrdiff_t>(first_report_line_),
                 report.end());
}

Frame Screen::draw(Size size, std::string_view clock)
{
    size_ = size;
    const bool roomy = size.height >= roomy_height;
    Frame frame = draw_overview(monitor_, paused_ ? "paused" : clock, size.width, unicode_);
    frame.resize(opened_ || helping_ || !roomy ? 2 : frame.size() + 1);
    Frame footer = roomy && !helping_ ? draw_notes() : Frame();
    footer.push_back(draw_keys());

    const size_t upper = size.height - std::min(size.height, footer.size());
    const size_t lines = upper - std::min(upper, frame.size());
    if (helping_) {
        for (const auto &[keys, effect] : key_help)
            frame.push_back({{fmt::format("  {:<16}", keys), Role::title}, {effect}});
    } else if (opened_) {
        draw_report(frame, lines);
    } else {
        draw_list(frame, lines);
    }

    frame.resize(upper);
    frame.insert(frame.end(), footer.begin(), footer.end());
    frame.resize(size.height);
    for (Line &line : frame)
        clip_line(line, size.width);
    return frame;
}

} // namespace dca
