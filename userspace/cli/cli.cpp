// SPDX-License-Identifier: GPL-2.0
// The only unit that includes CLI11, which is slow to compile.
#include "cli/cli.h"

#include "util/output.h"
#include "util/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <csignal>

namespace dca {
namespace {

constexpr const char *program = "rdma-dca-stat";

void take_value(const Option &option, const std::string &word)
{
    const auto &choices = option.choices;
    const auto choice = std::find_if(choices.begin(), choices.end(), [&](const std::string &known) {
        return equal_ignoring_case(known, word);
    });
    try {
        if (!choices.empty() && choice == choices.end())
            throw UsageError(fmt::format("'{}' is not one of {}", word, join(choices, ", ")));
        if (word.empty() && option.arity != Option::Arity::rest)
            throw UsageError("the value is empty");
        option.take(choices.empty() ? word : *choice);
    } catch (const UsageError &error) {
        throw UsageError(fmt::format("{}: {}", split(option.names, ',').back(), error.what()),
                         error.mend());
    }
}

void add_option(CLI::App &app, const Option &option)
{
    if (option.arity == Option::Arity::none) {
        app.add_flag_callback(
            option.names, [option] { option.take(""); }, option.help);
        return;
    }

    const auto take_all = [option](const CLI::results_t &words) {
        for (const std::string &word : words)
            take_value(option, word);
        return true;
    };
    CLI::Option *added = app.add_option(option.names, take_all, option.full_help());
    added->type_name(option.names.starts_with('-') ? option.value_name : "");
    added->required(option.required);
    if (option.arity == Option::Arity::list)
        added->delimiter(',')->take_all();
    else if (option.arity == Option::Arity::rest)
        added->expected(0, -1)->allow_extra_args()->take_all();
}

void add_spec(CLI::App &app, const Spec &spec)
{
    for (const Option &option : spec.options)
        add_option(app, option);

    std::string footer = spec.examples.empty() ? "" : "Examples:";
    for (const Example &example : spec.examples)
        footer += fmt::format("\n  # {}\n  {}", example.purpose,
                              trim(fmt::format("{} {}", program, example.arguments)));
    app.footer(footer);
}

/// Takes what follows "--" out of `arguments`, since CLI11 would split a word like "[a,b]".
std::vector<std::string> take_rest(std::vector<std::string> &arguments)
{
    const auto mark = std::find(arguments.begin(), arguments.end(), "--");
    std::vector<std::string> rest(mark == arguments.end() ? mark : mark + 1, arguments.end());
    arguments.erase(mark, arguments.end());
    return rest;
}

void give_rest(const Spec &spec, const std::vector<std::string> &rest)
{
    const auto option = std::find_if(spec.options.begin(), spec.options.end(), [](const Option &o) {
        return o.arity == Option::Arity::rest;
    });
    for (const std::string &word : rest) {
        if (option == spec.options.end())
            throw UsageError(fmt::format("{} takes nothing after '--'", spec.name));
        option->take(word);
    }
}

ExitStatus parse_and_run(const Commands &commands, std::vector<std::string> arguments)
{
    Globals globals;
    const Spec global_spec = describe_globals(globals);
    CLI::App app(global_spec.summary, program);
    app.set_version_flag("-V,--version", fmt::format("{} {}", program, DCA_VERSION));
    app.require_subcommand(0, 1);
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.get_formatter()->column_width(26);
    add_spec(app, global_spec);

    std::vector<Spec> specs(commands.size());
    for (size_t i = 0; i < commands.size(); i++) {
        commands[i]->describe(specs[i]);
        CLI::App *subcommand = app.add_subcommand(specs[i].name, specs[i].summary);
        subcommand->group("Commands");
        add_spec(*subcommand, specs[i]);
        for (const Option &option : global_spec.options)
            add_option(*subcommand, option);
    }

    const std::vector<std::string> rest = take_rest(arguments);
    try {
        std::reverse(arguments.begin(), arguments.end());
        app.parse(arguments);
    } catch (const CLI::Success &request) {
        app.exit(request);
        return ExitStatus::done;
    } catch (const CLI::ParseError &error) {
        throw UsageError(error.what(), fmt::format("Try '{} --help'.", program));
    }

    size_t chosen = 0;
    for (size_t i = 0; i < specs.size(); i++) {
        if (app.got_subcommand(specs[i].name))
            chosen = i;
    }
    const Spec &spec = specs.at(chosen);
    give_rest(spec, rest);
    if (!globals.from.empty() && !spec.reads_bundles)
        throw UsageError(
            fmt::format("{} works on this machine only, not --from a bundle", spec.name));
    if (!globals.from.empty() && !globals.debugfs.empty())
        throw UsageError("--from and --debugfs both say what to read", "Give one of them.");
    return commands[chosen]->run(globals);
}

} // namespace

ExitStatus run_cli(const Commands &commands, std::vector<std::string> arguments)
{
    // A handler, unlike SIG_IGN, is not inherited by the programs that the tool starts.
    (void)std::signal(SIGPIPE, [](int) {});

    try {
        const ExitStatus status = parse_and_run(commands, std::move(arguments));
        flush_out();
        return status;
    } catch (const OutputClosed &) {
        return ExitStatus::done;
    } catch (const UsageError &error) {
        warn(error.what(), error.mend());
        return ExitStatus::usage;
    } catch (const Error &error) {
        warn(error.what(), error.mend());
    } catch (const std::bad_alloc &) {
        warn("there is not enough memory for this input",
             "Free some, or raise this process's limit ('ulimit -v'). A bundle needs its unpacked "
             "size.");
    } catch (const std::exception &error) {
        warn(error.what());
    }
    return ExitStatus::failed;
}

} // namespace dca
