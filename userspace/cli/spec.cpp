// SPDX-License-Identifier: GPL-2.0
#include "cli/spec.h"

#include "util/text.h"

namespace dca {

std::string Option::full_help() const
{
    return choices.empty() ? help : help + ": " + join(choices, ", ");
}

Option &Spec::custom(std::string names, std::string value_name, std::string help, Take take)
{
    return options.emplace_back(Option{.names = std::move(names),
                                       .value_name = std::move(value_name),
                                       .help = std::move(help),
                                       .take = std::move(take)});
}

Option &Spec::flag(std::string names, std::string help, bool &target)
{
    Option &added = custom(std::move(names), "", std::move(help),
                           [&target](const std::string &) { target = true; });
    added.arity = Option::Arity::none;
    return added;
}

Option &Spec::list(std::string names, std::string value_name, std::string help,
                   std::vector<std::string> &target)
{
    Option &added = custom(std::move(names), std::move(value_name), std::move(help),
                           [&target](const std::string &word) { target.push_back(word); });
    added.arity = Option::Arity::list;
    return added;
}

Option &Spec::rest(std::string value_name, std::string help, std::vector<std::string> &target)
{
    Option &added = list(std::move(value_name), "", std::move(help), target);
    added.arity = Option::Arity::rest;
    return added;
}

Option &Spec::size(std::string names, std::string help, uint64_t &target)
{
    return custom(std::move(names), "SIZE", std::move(help),
                  [&target](const std::string &word) { target = parse_size(word); });
}

} // namespace dca
