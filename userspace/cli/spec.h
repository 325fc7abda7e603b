// SPDX-License-Identifier: GPL-2.0
// What a command accepts. The parser, --help and shell completion are all made from this.
#pragma once

#include "util/units.h"

#include <chrono>
#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dca {

// How a word becomes a value of each type. They throw UsageError.

inline void parse_into(const std::string &word, std::string &target)
{
    target = word;
}

inline void parse_into(const std::string &word, double &target)
{
    target = parse_real(word);
}

inline void parse_into(const std::string &word, std::chrono::nanoseconds &target)
{
    target = parse_duration(word);
}

template <std::integral T>
void parse_into(const std::string &word, T &target)
{
    target = static_cast<T>(parse_count(word, 0, std::numeric_limits<T>::max()));
}

template <typename T>
void parse_into(const std::string &word, std::optional<T> &target)
{
    parse_into(word, target.emplace());
}

struct Option {
    enum class Arity { none, one, list, rest };

    std::string names;      ///< "-q,--qp"; without a dash, a positional argument such as "QPN"
    std::string value_name; ///< FILE and DIR complete as paths
    std::string help;
    Arity arity = Arity::one;
    std::function<void(const std::string &)> take; ///< called with each value
    std::vector<std::string> choices;              ///< if not empty, all that is accepted
    bool required = false;

    /// With the choices.
    [[nodiscard]] std::string full_help() const;
};

struct Example {
    std::string arguments;
    std::string purpose;
};

/// Each returned Option may be adjusted until the next one is added.
struct Spec {
    using Take = std::function<void(const std::string &)>;

    std::string name;
    std::string summary;
    std::vector<Option> options;
    std::vector<Example> examples;
    /// Whether the command can work on a bundle (--from) as well as on this machine.
    bool reads_bundles = false;

    Option &flag(std::string names, std::string help, bool &target);
    /// One value, handed to `take`, which throws UsageError to refuse it.
    Option &custom(std::string names, std::string value_name, std::string help, Take take);
    /// Values separated by commas; the option may be repeated.
    Option &list(std::string names, std::string value_name, std::string help,
                 std::vector<std::string> &target);
    /// All remaining arguments, untouched, as after "--".
    Option &rest(std::string value_name, std::string help, std::vector<std::string> &target);
    /// Bytes, with an optional unit.
    Option &size(std::string names, std::string help, uint64_t &target);

    /// One value of any type that parse_into() knows.
    template <typename T>
    Option &option(const std::string &names, const std::string &value_name, const std::string &help,
                   T &target)
    {
        return custom(names, value_name, help,
                      [&target](const std::string &word) { parse_into(word, target); });
    }

    template <std::integral T>
    Option &count(const std::string &names, const std::string &help, T &target, uint64_t min,
                  uint64_t max = std::numeric_limits<T>::max())
    {
        return custom(names, "N", help, [&target, min, max](const std::string &word) {
            target = static_cast<T>(parse_count(word, min, max));
        });
    }

    /// One of several words, each standing for a value.
    template <typename T>
    Option &choice(const std::string &names, const std::string &value_name, const std::string &help,
                   T &target, const std::vector<std::pair<std::string, T>> &values)
    {
        Option &added = custom(names, value_name, help, [&target, values](const std::string &word) {
            for (const auto &[key, value] : values) {
                if (key == word)
                    target = value;
            }
        });
        for (const auto &entry : values)
            added.choices.push_back(entry.first);
        return added;
    }
};

} // namespace dca
