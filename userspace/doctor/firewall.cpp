// SPDX-License-Identifier: GPL-2.0
#include "doctor/firewall.h"

#include "sources/saved_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace dca {
namespace {

constexpr uint64_t roce_port = 4791;
constexpr uint64_t udp_protocol = 17;
constexpr unsigned max_jumps = 16; // as in the kernel

/// Ordered so that "and" is the least of its terms, and "or" the greatest.
enum class Truth { no, maybe, yes };

Truth truth(bool value)
{
    return value ? Truth::yes : Truth::no;
}

Truth negation(Truth value)
{
    return value == Truth::maybe ? value : truth(value == Truth::no);
}

std::string text_or_empty(const SavedJson &object, const char *key)
{
    const std::optional<SavedJson> member = object.find(key);
    return member && member->is_string() ? member->text() : "";
}

/// "family table name", as nft's commands take it.
std::string full_name(const SavedJson &object, const std::string &name)
{
    return fmt::format("{} {} {}", object.text("family"), object.text("table"), name);
}

/// A field of the packet, as nft may spell it.
struct Value {
    std::string word;
    Figure number;
};

struct Outcome {
    bool decided = false; ///< else the packet returns to the calling chain
    std::optional<Blockage> blockage;
};

class Ruleset {
public:
    Ruleset(std::string_view json, std::string netdev, bool ipv6)
        : netdev_(std::move(netdev)), ipv6_(ipv6)
    {
        for (const SavedJson &item : SavedJson(json, "nft's ruleset").at("nftables").items()) {
            if (const auto chain = item.find("chain"); chain && chain->find("hook"))
                base_chains_.push_back(*chain);
            if (const auto rule = item.find("rule"))
                rules_[full_name(*rule, rule->text("chain"))].push_back(*rule);
            if (const auto set = item.find("set"))
                sets_.emplace(full_name(*set, '@' + set->text("name")), *set);
        }
    }

    std::optional<Blockage> find_blockage()
    {
        for (const SavedJson &chain : base_chains_) {
            const std::string family = chain.text("family");
            const std::string hook = chain.text("hook");
            if ((family != "inet" && family != (ipv6_ ? "ip6" : "ip")) || hook == "forward")
                continue;

            incoming_ = hook != "output" && hook != "postrouting";
            doubted_ = false;
            const std::string name = full_name(chain, chain.text("name"));
            std::optional<Blockage> blockage;
            if (const Outcome outcome = walk(name, 0); outcome.decided)
                blockage = outcome.blockage;
            else if (text_or_empty(chain, "policy") == "drop")
                blockage = {"the policy of chain " + name, name, !doubted_};
            if (blockage) {
                blockage->chain = name;
                return blockage;
            }
        }
        return std::nullopt;
    }

private:
    Outcome walk(const std::string &chain, unsigned jumps)
    {
        for (const SavedJson &rule : rules_[chain]) {
            names_port_ = false;
            Truth matches = Truth::yes;
            for (const SavedJson &statement : rule.at("expr").items()) {
                if (const std::optional<Outcome> outcome = act(rule, statement, matches, jumps))
                    return *outcome;
                matches = std::min(matches, test(rule, statement));
                if (matches == Truth::no)
                    break;
            }
        }
        return {};
    }

    /// Nothing if the packet goes on through the chain. A rule that may match counts only where it
    /// names the port, since then it was written for this traffic.
    std::optional<Outcome> act(const SavedJson &rule, const SavedJson &statement, Truth matches,
                               unsigned jumps)
    {
        if (matches == Truth::maybe && !names_port_) {
            doubted_ = doubted_ || statement.has("accept") || statement.has("jump") ||
                       statement.has("goto");
            return std::nullopt;
        }
        if (statement.has("accept"))
            return Outcome{.decided = true};
        if (statement.has("return"))
            return Outcome{};

        const auto extension = statement.find("xt");
        if (statement.has("drop") || statement.has("reject") ||
            (extension && text_or_empty(*extension, "name") == "REJECT"))
            return Outcome{true,
                           Blockage{.where = fmt::format("the rule with handle {} in chain {}",
                                                         rule.number("handle"),
                                                         full_name(rule, rule.text("chain"))),
                                    .certain = matches == Truth::yes && !doubted_}};

        for (const char *kind : {"jump", "goto"}) {
            const auto jump = statement.find(kind);
            if (!jump || jumps == max_jumps)
                continue;
            Outcome outcome = walk(full_name(rule, jump->text("target")), jumps + 1);
            if (outcome.decided || statement.has("goto"))
                return outcome;
        }
        return std::nullopt;
    }

    Truth test(const SavedJson &rule, const SavedJson &statement)
    {
        const auto match = statement.find("match");
        if (!match) {
            doubted_ = doubted_ || statement.has("vmap");
            const auto extension = statement.find("xt");
            const bool harmless = extension && (text_or_empty(*extension, "name") == "comment" ||
                                                text_or_empty(*extension, "type") == "target");
            return (statement.has("xt") && !harmless) || statement.has("limit") ||
                           statement.has("quota")
                       ? Truth::maybe
                       : Truth::yes;
        }

        const SavedJson left = match->at("left");
        if (lacks_header(left))
            return Truth::no;
        const std::optional<Value> value = value_of(left);
        if (!value)
            return Truth::maybe;

        const Truth result = compare(rule, *value, match->text("op"), match->at("right"));
        names_port_ = names_port_ || (value->number == roce_port && result == Truth::yes);
        return result;
    }

    [[nodiscard]] bool lacks_header(const SavedJson &expression) const
    {
        const auto payload = expression.find("payload");
        const std::string protocol = payload ? text_or_empty(*payload, "protocol") : "";
        return !protocol.empty() && protocol != "udp" && protocol != "th" && protocol != "ether" &&
               protocol != "vlan" && protocol != (ipv6_ ? "ip6" : "ip");
    }

    [[nodiscard]] std::optional<Value> value_of(const SavedJson &expression) const
    {
        std::string key;
        if (const auto payload = expression.find("payload"))
            key = text_or_empty(*payload, "field");
        else if (const auto meta = expression.find("meta"))
            key = "meta " + text_or_empty(*meta, "key");
        else if (const auto connection = expression.find("ct"))
            key = "ct " + text_or_empty(*connection, "key");

        if (key == "dport")
            return Value{"", roce_port};
        if (key == "protocol" || key == "nexthdr" || key == "meta l4proto")
            return Value{"udp", udp_protocol};
        if (key == "meta nfproto")
            return Value{ipv6_ ? "ipv6" : "ipv4"};
        if (key == "meta iif" || key == "meta iifname")
            return Value{incoming_ ? netdev_ : ""};
        if (key == "meta oif" || key == "meta oifname")
            return Value{incoming_ ? "" : netdev_};
        if (key == "ct state") // Both directions go to port 4791, so neither is ever a reply.
            return Value{"new"};
        return std::nullopt;
    }

    Truth compare(const SavedJson &rule, const Value &value, const std::string &op,
                  const SavedJson &right) const
    {
        if (op == "==" || op == "in")
            return contains(rule, right, value);
        if (op == "!=")
            return negation(contains(rule, right, value));
        if (!value.number || !right.is_number())
            return Truth::maybe;
        if (*value.number == right.number())
            return truth(op.ends_with('='));
        return truth(op.starts_with('<') == (*value.number < right.number()));
    }

    Truth contains(const SavedJson &rule, const SavedJson &set, const Value &value) const
    {
        Truth found = Truth::no;
        for (const SavedJson &element : set.items())
            found = std::max(found, is_element(rule, element, value));
        return found;
    }

    Truth is_element(const SavedJson &rule, const SavedJson &element, const Value &value) const
    {
        if (element.is_number())
            return truth(element.number() == value.number);
        if (const auto set = element.find("set"))
            return contains(rule, *set, value);
        if (const auto range = element.find("range"))
            return std::min(compare(rule, value, ">=", range->items().at(0)),
                            compare(rule, value, "<=", range->items().at(1)));
        if (!element.is_string())
            return Truth::maybe;

        const std::string word = element.text();
        if (const auto named = sets_.find(full_name(rule, word)); named != sets_.end()) {
            const auto elements = named->second.find("elem");
            return elements ? contains(rule, *elements, value) : Truth::no;
        }
        return truth(word.ends_with('*') ? value.word.starts_with(word.substr(0, word.size() - 1))
                                         : word == value.word);
    }

    std::string netdev_;
    bool ipv6_;
    std::vector<SavedJson> base_chains_;
    std::map<std::string, std::vector<SavedJson>> rules_;
    std::map<std::string, SavedJson> sets_;

    bool incoming_ = true;
    bool names_port_ = false; ///< of the rule at hand
    bool doubted_ = false;    ///< An earlier rule may have let the packet through.
};

} // namespace

std::optional<Blockage> find_blockage(std::string_view ruleset, const std::string &netdev,
                                      bool ipv6)
{
    return Ruleset(ruleset, netdev, ipv6).find_blockage();
}

} // namespace dca
