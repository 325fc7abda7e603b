// SPDX-License-Identifier: GPL-2.0
// Run by the build: makes the man page and the bash completion from the commands' own
// descriptions, so that neither can fall behind --help.
#include "commands/commands.h"
#include "util/output.h"
#include "util/output_file.h"
#include "util/text.h"

namespace dca {
namespace {

std::string replace_all(std::string text, std::string_view from, std::string_view to)
{
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    return text;
}

std::string roff(const std::string &text)
{
    return "\\&" +
           replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string man_options(const Spec &spec)
{
    std::string text;
    for (const Option &option : spec.options) {
        const bool valued = option.names.starts_with('-') && !option.value_name.empty();
        text += fmt::format(".TP\n\\fB{}\\fR{}\n{}.\n", roff(replace_all(option.names, ",", ", ")),
                            valued ? fmt::format(" \\fI{}\\fR", roff(option.value_name)) : "",
                            roff(option.full_help()));
    }
    return text;
}

std::string man_command(const Spec &spec)
{
    std::string text =
        fmt::format(".SS {}\n{}.\n{}", spec.name, roff(spec.summary), man_options(spec));
    for (const Example &example : spec.examples)
        text += fmt::format(".PP\n.EX\n{}\n{}\n.EE\n", roff("# " + example.purpose),
                            roff("rdma-dca-stat " + example.arguments));
    return text;
}

/// Entries of the script's table: "command" has its words, and "command option" that option's
/// value.
std::string completion_entries(const Spec &spec, const std::string &command)
{
    std::vector<std::string> words;
    std::string entries;
    bool has_positional = false;
    for (const Option &option : spec.options) {
        const std::string value =
            option.choices.empty() ? '@' + option.value_name : join(option.choices, " ");
        if (!option.names.starts_with('-')) {
            if (!std::exchange(has_positional, true))
                entries += fmt::format("\t\t['{} @']='{}'\n", command, value);
            continue;
        }
        const std::vector<std::string_view> names = split(option.names, ',');
        words.emplace_back(names.back());
        for (const std::string_view name : names) {
            if (option.arity != Option::Arity::none)
                entries += fmt::format("\t\t['{} {}']='{}'\n", command, name, value);
        }
    }
    return fmt::format("\t\t['{}']='{}'\n{}", command, join(words, " "), entries);
}

void generate(const std::string &input, const std::string &output)
{
    Globals globals;
    const Spec global_spec = describe_globals(globals);
    std::vector<std::string> names;
    std::string manual;
    std::string table = completion_entries(global_spec, "any");
    for (const auto &command : make_commands()) {
        Spec spec;
        command->describe(spec);
        names.push_back(spec.name);
        manual += man_command(spec);
        table += completion_entries(spec, spec.name);
    }

    std::string text = read_file(input);
    text = replace_all(text, "@VERSION@", DCA_VERSION);
    text = replace_all(text, "@OPTIONS@\n", man_options(global_spec));
    text = replace_all(text, "@COMMANDS@\n", manual);
    text = replace_all(text, "@NAMES@", join(names, " "));
    text = replace_all(text, "\t\t# @TABLE@\n", table);
    AtomicFile file(output, Readers::anyone);
    file.write(text);
    file.commit();
}

} // namespace
} // namespace dca

/// Takes pairs of a template and the file to make of it.
int main(int argc, char **argv)
{
    try {
        for (int i = 1; i + 1 < argc; i += 2)
            dca::generate(argv[i], argv[i + 1]);
    } catch (const std::exception &error) {
        dca::warn(error.what());
        return 1;
    }
    return 0;
}
