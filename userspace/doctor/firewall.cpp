// SPDX-License-Identifier: GPL-2.0
#include "doctor/firewall.h"

#include "util/error.h"
#include "util/text.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>

namespace dca {
namespace {

constexpr uint64_t roce_port = 4791;

using Words = std::vector<std::string>;

/// A chain or a named set.
struct Block {
    std::string table; ///< "inet filter"
    std::string name;
    std::vector<std::string> lines;
    bool hooked = false; ///< Packets enter it without a jump.
};

/// A list between braces or commas stays one word, and a comment is left out.
Words words_of(std::string_view line)
{
    Words words;
    bool in_list = false;
    line = line.substr(0, line.find(" comment \""));
    for (std::string word; !(word = take_word(line)).empty();) {
        if (!in_list)
            words.emplace_back();
        in_list = (in_list || word == "{") && word != "}";
        std::erase_if(word, [](char c) { return c == '"' || c == '{' || c == '}'; });
        words.back() += word;
    }
    return words;
}

bool has(const Words &words, std::initializer_list<std::string_view> wanted)
{
    return std::ranges::find_first_of(words, wanted) != words.end();
}

bool holds_port(std::string_view item)
{
    const std::vector<std::string_view> ends = split(item, '-');
    return to_number(ends.front()).value_or(UINT64_MAX) <= roce_port &&
           to_number(ends.back()) >= roce_port;
}

std::vector<Block> read_blocks(std::string_view ruleset)
{
    if (!trim(ruleset).empty() && ruleset.find("table ") == std::string_view::npos)
        throw Error("nft's ruleset has no table");

    std::vector<Block> blocks;
    std::string table;
    for (const std::string_view line : split(ruleset, '\n')) {
        const Words words = words_of(line);
        if (line.starts_with("table ") && words.size() > 2)
            table = words[1] + ' ' + words[2];
        else if (line.starts_with("\t\t") && !blocks.empty())
            blocks.back().lines.emplace_back(trim(line));
        else if (line.starts_with('\t') && words.size() > 1)
            blocks.push_back({table, words[0] == "chain" ? words[1] : '@' + words[1]});
        if (!blocks.empty() && has(words, {"hook"}))
            blocks.back().hooked = !has(words, {"forward"});
    }
    return blocks;
}

/// How a rule bears on a RoCEv2 packet.
struct Bearing {
    bool excluded = false; ///< It is for another protocol, port, netdev or connection state.
    bool names_port = false;
    bool takes_all = false; ///< It asks for no more than the netdev, the state and UDP.
};

Bearing bearing_of(const Words &rule, const std::string &netdev,
                   const std::map<std::string, std::string> &sets)
{
    // What follows "reject" is the answer to send, and may name a protocol too.
    const Words terms(rule.begin(), std::ranges::find(rule, "reject"));
    Bearing bearing{
        .excluded = has(terms, {"tcp", "sctp", "icmp", "icmpv6", "ipv6-icmp", "igmp", "esp", "ah"}),
        .takes_all = !has(terms, {"saddr", "daddr", "sport", "limit", "fib", "mark", "status",
                                  "pkttype", "skuid", "match", "hoplimit", "frag", "rt"})};
    for (size_t i = 0; i + 1 < rule.size(); i++) {
        const bool negated = rule[i + 1] == "!=" && i + 2 < rule.size();
        const std::string &operand = rule[negated ? i + 2 : i + 1];
        const auto set = sets.find(operand);
        const auto items = split(set != sets.end() ? set->second : operand, ',');
        const auto meets = [&](const auto &test) {
            const bool met = std::ranges::any_of(items, test) != negated;
            bearing.excluded = bearing.excluded || !met;
            return met;
        };

        if (rule[i] == "dport" && i + 2 < rule.size() && (operand[0] == '<' || operand[0] == '>'))
            bearing.names_port = meets([&](std::string_view) {
                return holds_port(operand[0] == '<' ? "0-" + rule[i + 2] : rule[i + 2] + "-65535");
            });
        else if (rule[i] == "dport")
            bearing.names_port = meets(holds_port);
        else if (has({rule[i]}, {"iif", "iifname", "oif", "oifname"}))
            meets([&](std::string_view item) {
                return fnmatch(std::string(item).c_str(), netdev.c_str(), 0) == 0;
            });
        else if (rule[i] == "state") // Both directions go to port 4791, so neither is a reply.
            meets([](std::string_view item) { return item == "new"; });
    }
    return bearing;
}

} // namespace

std::optional<Blockage> find_blockage(std::string_view ruleset, const std::string &netdev,
                                      bool ipv6)
{
    std::vector<Block> blocks = read_blocks(ruleset);
    std::erase_if(blocks, [&](const Block &block) {
        return !block.table.starts_with("inet ") && !block.table.starts_with(ipv6 ? "ip6 " : "ip ");
    });

    std::map<std::string, std::string> sets;
    std::map<std::string, bool> open_subchain; // by table
    std::vector<std::pair<const Block *, Blockage>> defaults;
    for (const Block &block : blocks) {
        if (block.name.starts_with('@')) {
            const Words words = words_of(join(block.lines, " "));
            sets[block.name] = words.empty() ? "" : words.back();
            continue;
        }
        if (!block.hooked && !block.lines.empty() && block.lines[0].starts_with("type "))
            continue; // It forwards.

        const std::string chain = block.table + ' ' + block.name;
        std::string by_default;
        bool open = false;
        for (const std::string &line : block.lines) {
            const Words rule = words_of(line);
            const Bearing bearing = bearing_of(rule, netdev, sets);
            const std::string where = fmt::format("the rule '{}' in chain {}", line, chain);
            const bool drops = has(rule, {"drop", "reject", "REJECT"});
            if (line.ends_with("policy drop;"))
                by_default = "the policy of chain " + chain;
            if (bearing.excluded)
                continue;
            if (drops && bearing.names_port)
                return Blockage{where, chain};
            open = has(rule, {"accept"}) && (bearing.names_port || bearing.takes_all);
            if (drops && bearing.takes_all)
                by_default = where;
            if (open || (drops && bearing.takes_all))
                break;
        }
        if (!block.hooked)
            open_subchain[block.table] |= open;
        else if (!open && !by_default.empty())
            defaults.push_back({&block, {by_default, chain}});
    }

    for (const auto &[block, blockage] : defaults) {
        if (!open_subchain[block->table])
            return blockage;
    }
    return std::nullopt;
}

} // namespace dca
