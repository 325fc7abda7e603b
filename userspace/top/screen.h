// SPDX-License-Identifier: GPL-2.0
// What `top` shows, and what each key does to that. It knows nothing of the terminal.
#pragma once

#include "top/frame.h"
#include "top/pages.h"

#include <array>

namespace dca {

class Screen {
public:
    enum class View { processes, pools, qps, errors };
    using Reporter = std::function<Frame(const Target &qp, size_t width)>;

    Screen(const Monitor &monitor, Reporter reporter, bool unicode);

    void show(View view);
    /// False if the key ends the program.
    bool press(int key);
    /// `clock` goes in the top right corner.
    Frame draw(Size size, std::string_view clock);

    [[nodiscard]] bool paused() const { return paused_; }
    [[nodiscard]] bool shows_qps() const { return view_ == View::qps || opened_; }

private:
    struct Order {
        std::string key;
        bool reverse = false;
    };

    [[nodiscard]] Page build_page() const;
    [[nodiscard]] bool wide() const;
    Order &order() { return orders_.at(static_cast<size_t>(view_)); }

    void edit_filter(int key);
    bool scroll(int key);
    void open_selection();
    void go_back();
    void step_sort(bool forward);

    [[nodiscard]] Line draw_tabs(const Page &page) const;
    [[nodiscard]] Frame draw_notes() const;
    [[nodiscard]] Line draw_keys() const;
    void draw_list(Frame &frame, size_t lines);
    void draw_errors(Frame &frame, const Page &page, size_t lines);
    void draw_report(Frame &frame, size_t lines);

    const Monitor &monitor_;
    Reporter reporter_;
    bool unicode_;
    Size size_;

    View view_ = View::processes;
    std::array<Order, 4> orders_{{{"held_bytes"}, {"total_bytes"}, {"held_bytes"}, {}}};
    std::string filter_;
    bool editing_ = false;
    bool paused_ = false;
    bool helping_ = false;
    std::optional<Target> scope_;  ///< the process whose QPs are listed
    std::optional<Target> opened_; ///< the QP whose report is shown

    size_t cursor_ = 0;
    std::optional<Target> followed_; ///< The cursor stays on this row as the order changes.
    size_t first_row_ = 0;
    size_t first_report_line_ = 0;
    size_t page_size_ = 1;
};

} // namespace dca
