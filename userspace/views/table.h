// SPDX-License-Identifier: GPL-2.0
// Rows under named columns: the one description from which text, JSON and `top` are drawn.
#pragma once

#include "util/json_writer.h"

#include <functional>
#include <memory>
#include <numeric>
#include <variant>
#include <vector>

namespace dca {

/// One value; the default is "unknown". Text is not owned.
struct Cell {
    Cell() = default;
    Cell(uint64_t number) : value(number) {}
    Cell(uint32_t number) : value(uint64_t{number}) {}
    Cell(int64_t number) : value(number) {}
    Cell(double number) : value(number) {}
    Cell(const std::string &text) : Cell(std::string_view(text)) {}
    Cell(std::string &&text) = delete;
    Cell(std::string_view text)
    {
        if (!text.empty())
            value = text;
    }
    template <typename T>
    Cell(const std::optional<T> &known) : Cell(known ? Cell(*known) : Cell())
    {
    }

    [[nodiscard]] bool known() const { return value.index() != 0; }

    std::variant<std::monostate, uint64_t, int64_t, double, std::string_view> value;
};

/// How a column reads as text. JSON always has the plain value.
enum class Kind { text, id, pid, count, bytes, kilobytes, percent, rate, nanoseconds };

struct Column {
    std::string key;   ///< in JSON and for --sort
    std::string title; ///< without a unit
    Kind kind = Kind::text;
    std::function<Cell(size_t)> cell;
    bool detail = false; ///< in text only with --wide
};

struct TextStyle {
    bool wide = false;
    bool human = false;      ///< sizes as "1.5 MB", rather than in the title's unit
    size_t width = SIZE_MAX; ///< The last columns are left out until the rest fit.
};

/// Draws the rows of a table as aligned text.
class Layout {
public:
    /// Fits `rows`, and leaves out the columns that are unknown in all of them.
    Layout(const std::vector<Column> &columns, const std::vector<size_t> &rows, TextStyle style);

    [[nodiscard]] std::string header() const;
    [[nodiscard]] std::string line(size_t row) const;

private:
    struct Placed {
        const Column *column;
        std::string title;
        size_t width;
    };

    static void append(std::string &line, const Placed &placed, std::string_view text);

    std::vector<Placed> placed_;
    bool human_;
};

class Table {
public:
    std::vector<Column> columns;
    std::vector<size_t> rows; ///< those to show, in order

    /// By key, with or without "_bytes", or by title. Throws UsageError for any other name.
    [[nodiscard]] const Column &column(std::string_view name) const;
    /// Amounts fall and names rise, unless `reverse`; unknown values always come last.
    void sort(const Column &column, bool reverse);
    /// Keeps the rows in which some name or number contains `text`, in any case.
    void search(std::string_view text);

    void print(TextStyle style = {}) const;
    /// Writes the member `key`: an array with an object for each row.
    void write(JsonWriter &json, std::string_view key) const;
};

/// Builds a Table over `Row`s, which it keeps alive.
template <typename Row>
class TableOf : public Table {
public:
    explicit TableOf(std::vector<Row> data)
        : data_(std::make_shared<std::vector<Row>>(std::move(data)))
    {
        rows.resize(data_->size());
        std::iota(rows.begin(), rows.end(), 0);
    }

    /// `get` is a member of Row, or a function of one.
    template <typename Get>
    Column &add(std::string_view key, std::string_view title, Kind kind, Get get)
    {
        return columns.emplace_back(
            Column{std::string(key), std::string(title), kind, [data = data_, get](size_t row) {
                       return Cell(std::invoke(get, (*data)[row]));
                   }});
    }

    [[nodiscard]] const Row &operator[](size_t row) const { return (*data_)[row]; }
    [[nodiscard]] auto data() const { return data_; }

private:
    std::shared_ptr<const std::vector<Row>> data_;
};

std::string cell_text(const Cell &cell, Kind kind, bool human);

} // namespace dca
