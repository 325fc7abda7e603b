// SPDX-License-Identifier: GPL-2.0
#include "support/reports.h"

#include <iterator>
#include <sstream>

namespace dca::test {
namespace {

using Words = std::vector<std::string>;

std::vector<Words> read_words(const std::filesystem::path &path)
{
    std::istringstream text(read_file(path));
    std::vector<Words> lines;
    for (std::string line; std::getline(text, line);) {
        std::istringstream words(line);
        lines.emplace_back(std::istream_iterator<std::string>(words),
                           std::istream_iterator<std::string>());
    }
    return lines;
}

std::string without_colon(const std::string &label)
{
    return label.substr(0, label.find(':'));
}

} // namespace

std::filesystem::path parameter_path(const std::string &name)
{
    return "/sys/module/rdma_dca/parameters/" + name;
}

Setting parameter(const std::string &name, uint64_t value)
{
    return {parameter_path(name), std::to_string(value)};
}

std::filesystem::path Reports::path(const std::string &file) const
{
    return "/sys/kernel/debug/rdma_dca/" + device_ + "/" + file;
}

std::vector<Row> Reports::table(const std::string &file) const
{
    const std::vector<Words> lines = read_words(path(file));
    const Words &headings = lines.at(0);
    std::vector<Row> rows(lines.size() - 1);
    for (size_t line = 1; line < lines.size(); ++line) {
        if (lines[line].size() != headings.size()) {
            throw std::runtime_error(file + ": line " + std::to_string(line + 1) + " is ragged");
        }
        for (size_t column = 0; column < headings.size(); ++column) {
            rows[line - 1][headings[column]] = lines[line][column];
        }
    }
    return rows;
}

Row Reports::qp_row(const std::string &file, uint32_t qpn) const
{
    for (const Row &row : table(file)) {
        if (row.at("QPN") == std::to_string(qpn)) {
            return row;
        }
    }
    return {};
}

std::string Reports::qp_state(uint32_t qpn) const
{
    return qp_row("dca/qp", qpn)["State"];
}

bool Reports::detaches(uint32_t qpn) const
{
    return eventually([&] { return qp_state(qpn) == "detached"; });
}

bool Reports::cqs_detach() const
{
    return eventually([&] { return mstats().at("Resident") == 0; });
}

Figures Reports::mstats(pid_t pid) const
{
    Figures figures;
    for (const Words &line : read_words(path("dca/" + std::to_string(pid) + "/mstats"))) {
        if (line.at(0) != "Command:") {
            figures[without_colon(line.at(0))] = std::stoull(line.at(1));
        }
    }
    return figures;
}

std::map<std::string, Usage> Reports::stats() const
{
    std::map<std::string, Usage> usage;
    for (const Row &row : table("stats")) {
        usage[without_colon(row.at("Object:"))] = {
            std::stoull(row.at("Total")), std::stoull(row.at("Current")),
            std::stoull(row.at("Max")), std::stoull(row.at("Fail"))};
    }
    return usage;
}

Figures Reports::in_use() const
{
    Figures figures;
    for (const auto &[name, usage] : stats()) {
        figures[name] = usage.current;
    }
    return figures;
}

Figures Reports::settle_at(const Figures &expected) const
{
    Figures figures;
    eventually([&] {
        figures = in_use();
        return figures == expected;
    });
    return figures;
}

uint64_t Reports::counter(const std::string &name) const
{
    // The core serves these files from a cache that lives for 10 ms, rounded up to ticks.
    sleep_for(milliseconds{25});
    return std::stoull(
        read_file("/sys/class/infiniband/" + device_ + "/ports/1/hw_counters/" + name));
}

} // namespace dca::test
