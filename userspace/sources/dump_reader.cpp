// SPDX-License-Identifier: GPL-2.0
#include "sources/dump_reader.h"

#include "diag/dump_format.h"
#include "util/text.h"

#include <endian.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

namespace dca::dump {
namespace {

constexpr std::string_view magic = "DCAD";
constexpr size_t max_problems = 20;
/// Far above any real record, and low enough that a small file cannot make a huge listing.
constexpr size_t max_fields = 512;

template <typename T>
std::optional<T> read_struct(std::string_view bytes)
{
    if (bytes.size() < sizeof(T))
        return std::nullopt;
    T value;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
}

template <typename Chars>
std::string name_in(const Chars &chars)
{
    return printable({std::data(chars), strnlen(std::data(chars), std::size(chars))});
}

/// A format that is newer than this tool, or that does not suit the size, shows as bytes.
Format format_of(unsigned code, size_t size)
{
    static const std::map<unsigned, Format> numbers{
        {DCA_FORMAT_DECIMAL, Format::decimal}, {DCA_FORMAT_HEX, Format::hex},
        {DCA_FORMAT_BOOL, Format::boolean},    {DCA_FORMAT_TIME, Format::time},
        {DCA_FORMAT_WORD, Format::word},       {DCA_FORMAT_FLAGS, Format::flags}};

    if (code == DCA_FORMAT_TEXT)
        return Format::text;
    if (code == DCA_FORMAT_GID && size == sizeof(in6_addr))
        return Format::gid;
    return numbers.contains(code) && size <= sizeof(uint64_t) ? numbers.at(code) : Format::bytes;
}

class Decoder {
public:
    explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

    Dump run()
    {
        if (bytes_.empty())
            complain("the dump is empty");
        for (size_t page = 0; page < bytes_.size();)
            page = read_page(page);

        at_ = bytes_.size();
        if (expected_page_ != 0 && !cut_)
            complain(fmt::format("the dump is cut short: page {} is missing", expected_page_));
        return std::move(dump_);
    }

private:
    void complain(std::string text)
    {
        if (dump_.problems.size() < max_problems)
            dump_.problems.push_back({at_, std::move(text)});
    }

    /// Returns where the next page is.
    size_t read_page(size_t start)
    {
        at_ = start;
        const std::string_view rest = bytes_.substr(start);
        const auto header = read_struct<dca_page_header>(rest);
        if (!rest.starts_with(magic.substr(0, rest.size()))) {
            complain(start == 0 ? "this is not a dump: it does not start with DCAD"
                                : "no page starts here");
            return bytes_.find(magic, start + 1);
        }
        if (!header)
            return cut_short("the dump is cut short in the header of a page");

        const size_t length = le32toh(header->length);
        if (length < sizeof(*header) || length > DCA_DUMP_MAX_PAGE) {
            complain(fmt::format("a page cannot be {} bytes long", length));
            return bytes_.find(magic, start + 1);
        }

        const std::string_view body = rest.substr(sizeof(*header), length - sizeof(*header));
        const bool whole = length <= rest.size();
        check_page(*header, whole ? std::optional(body) : std::nullopt);
        read_segments(start + sizeof(*header), body, whole);
        if (whole)
            return start + length;
        return cut_short(fmt::format("the dump is cut short: the page at offset {} lacks {} bytes",
                                     start, length - rest.size()));
    }

    size_t cut_short(std::string text)
    {
        at_ = bytes_.size();
        complain(std::move(text));
        cut_ = true;
        return bytes_.size();
    }

    void check_page(const dca_page_header &header, std::optional<std::string_view> body)
    {
        const unsigned version = le16toh(header.version);
        const uint32_t sequence = le32toh(header.sequence);

        if (version != DCA_DUMP_VERSION && !std::exchange(told_version_, true))
            complain(fmt::format("the dump is of format version {}, and this tool reads version "
                                 "{}: what it shows may be wrong",
                                 version, DCA_DUMP_VERSION));
        if (sequence != expected_page_)
            complain(fmt::format("page {} stands where page {} should", sequence, expected_page_));
        if (body && crc32_z(0, reinterpret_cast<const Bytef *>(body->data()), body->size()) !=
                        le32toh(header.crc))
            complain(fmt::format("page {} is corrupt: its checksum does not match", sequence));

        if (sequence == 0 || dump_.replies.empty()) {
            origin_ = std::make_shared<Origin>();
            types_.clear();
            dump_.replies.push_back({.origin = origin_});
        }
        expected_page_ = (le16toh(header.flags) & DCA_PAGE_MORE) != 0 ? sequence + 1 : 0;
    }

    void read_segments(size_t start, std::string_view rest, bool whole)
    {
        for (at_ = start; !rest.empty();) {
            const auto header = read_struct<dca_segment_header>(rest);
            const size_t length = header ? le32toh(header->length) : 0;
            if (!header || length < sizeof(*header) || length > rest.size()) {
                if (whole)
                    complain(fmt::format("a segment of {} bytes does not fit its page", length));
                return;
            }
            read_segment(le32toh(header->type),
                         rest.substr(sizeof(*header), length - sizeof(*header)));
            rest.remove_prefix(length);
            at_ += length;
        }
    }

    template <typename Body>
    void read_body(std::string_view bytes)
    {
        if (const auto body = read_struct<Body>(bytes))
            take(*body, bytes.substr(sizeof(Body)));
        else
            complain("a segment is too short for its type");
    }

    /// Other types carry nothing, or are newer than this tool.
    void read_segment(uint32_t type, std::string_view body)
    {
        switch (type) {
        case DCA_SEG_INFO:
            return read_body<dca_info_body>(body);
        case DCA_SEG_COMMAND:
            return read_body<dca_command_body>(body);
        case DCA_SEG_MENU:
            return read_body<dca_menu_body>(body);
        case DCA_SEG_FIELD:
            return read_body<dca_field_body>(body);
        case DCA_SEG_WORD:
            return read_body<dca_word_body>(body);
        case DCA_SEG_RESOURCE:
            return read_body<dca_resource_body>(body);
        case DCA_SEG_REFERENCE:
            return read_body<dca_reference_body>(body);
        case DCA_SEG_ERROR:
            return read_body<dca_error_body>(body);
        default:
            return;
        }
    }

    Reply &reply() { return dump_.replies.back(); }

    std::shared_ptr<Type> find_type(uint32_t id)
    {
        const auto [entry, first] = types_.try_emplace(id);
        if (first)
            complain(fmt::format("the menu does not describe type {}", id));
        return entry->second;
    }

    void take(const dca_info_body &body, std::string_view /*rest*/)
    {
        origin_->device = name_in(body.device);
        origin_->kernel = name_in(body.kernel);
        origin_->time_ns = le64toh(body.time_ns);
    }

    void take(const dca_command_body &body, std::string_view /*rest*/)
    {
        asked_ = le32toh(body.resource);
        reply().key = {std::to_string(asked_), le32toh(body.index1), le32toh(body.index2),
                       le32toh(body.count1), le32toh(body.count2)};
    }

    void take(const dca_menu_body &body, std::string_view /*rest*/)
    {
        const auto type = std::make_shared<Type>(
            Type{origin_, le32toh(body.resource), name_in(body.name), name_in(body.index1),
                 name_in(body.index2), le16toh(body.record_size), le16toh(body.item_size)});
        types_[type->id] = type;
        reply().menu.push_back(type);
        if (type->id == asked_)
            reply().key.type = type->name;
    }

    void take(const dca_field_body &body, std::string_view /*rest*/)
    {
        const std::shared_ptr<Type> type = find_type(le32toh(body.resource));
        if (!type)
            return;

        const size_t size = le16toh(body.size);
        const Field field{name_in(body.name), le16toh(body.offset), size,
                          format_of(body.format, size), le16toh(body.words)};
        const bool in_item = body.in_item != 0;
        std::vector<Field> &fields = in_item ? type->item_fields : type->fields;

        if (field.offset + size > (in_item ? type->item_size : type->record_size) ||
            fields.size() == max_fields)
            complain(fmt::format("the field {} does not fit {}", field.name, type->name));
        else if (!in_item && !type->positions.emplace(field.name, fields.size()).second)
            complain(fmt::format("{} has two fields named {}", type->name, field.name));
        else
            fields.push_back(field);
    }

    void take(const dca_word_body &body, std::string_view /*rest*/)
    {
        origin_->words[le32toh(body.words)][le32toh(body.value)] = name_in(body.name);
    }

    void take(const dca_resource_body &body, std::string_view rest)
    {
        const std::shared_ptr<Type> type = find_type(le32toh(body.resource));
        if (!type)
            return;

        const uint64_t size = type->record_size + uint64_t{le32toh(body.items)} * type->item_size;
        if (size > rest.size())
            complain(fmt::format("a {} of {} bytes does not fit its segment", type->name, size));
        else
            reply().records.push_back({type, std::string(rest.substr(0, size))});
    }

    void take(const dca_reference_body &body, std::string_view /*rest*/)
    {
        if (!reply().records.empty())
            reply().records.back().references.push_back({name_in(body.name), le32toh(body.index1)});
    }

    void take(const dca_error_body &body, std::string_view /*rest*/)
    {
        reply().errors.push_back(name_in(body.text));
    }

    std::string_view bytes_;
    size_t at_ = 0;
    Dump dump_;
    uint32_t expected_page_ = 0;
    bool told_version_ = false;
    bool cut_ = false;

    // Of the reply in hand. A type that was complained of is null.
    std::shared_ptr<Origin> origin_;
    std::map<uint32_t, std::shared_ptr<Type>> types_;
    uint32_t asked_ = 0;
};

} // namespace

Dump decode(std::string_view bytes)
{
    return Decoder(bytes).run();
}

} // namespace dca::dump
