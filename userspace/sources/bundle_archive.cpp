// SPDX-License-Identifier: GPL-2.0
#include "sources/bundle.h"
#include "util/error.h"
#include "util/file.h"
#include "util/limits.h"
#include "util/output.h"
#include "util/owned.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

namespace dca {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";

/// Counts a bundle's files against the limits, before any room is made for them.
class Budget {
public:
    explicit Budget(std::string name) : name_(std::move(name)) {}

    void spend(const std::string &path, uint64_t size)
    {
        if (size > limits::file_size)
            throw Error(fmt::format("{}: {} is larger than the limit of {} MB", name_, path,
                                    limits::file_size / megabyte));
        bytes_ += size + path.size();
        if (++files_ > limits::bundle_files || bytes_ > limits::bundle_size)
            throw Error(fmt::format("{} holds more than the limit of {} files or {} MB", name_,
                                    limits::bundle_files, limits::bundle_size / megabyte));
    }

private:
    std::string name_;
    uint64_t files_ = 0;
    uint64_t bytes_ = 0;
};

/// Feeds libarchive, whose own gzip filter would not notice a wrong checksum.
class Gunzip {
public:
    explicit Gunzip(std::string_view packed) : buffer_(64 * kilobyte)
    {
        constexpr int gzip_window_bits = MAX_WBITS + 16;
        stream_.next_in = reinterpret_cast<const Bytef *>(packed.data());
        stream_.avail_in = static_cast<uInt>(packed.size());
        status_ = inflateInit2(&stream_, gzip_window_bits);
    }
    ~Gunzip() { inflateEnd(&stream_); }
    Gunzip(const Gunzip &) = delete;
    Gunzip &operator=(const Gunzip &) = delete;

    static la_ssize_t read(archive *handle, void *self, const void **bytes)
    {
        Gunzip &gunzip = *static_cast<Gunzip *>(self);
        const la_ssize_t size = gunzip.inflate_some();
        if (size < 0)
            archive_set_error(handle, EILSEQ, "the compressed data is not valid");
        *bytes = gunzip.buffer_.data();
        return size;
    }

    /// Reads on from the end of the archive to the checksum.
    bool verify()
    {
        while (inflate_some() > 0) {
        }
        return status_ == Z_STREAM_END;
    }

private:
    la_ssize_t inflate_some()
    {
        stream_.next_out = buffer_.data();
        stream_.avail_out = static_cast<uInt>(buffer_.size());
        if (status_ == Z_OK) // The margin is for tar's headers.
            status_ = stream_.total_out < 2 * limits::bundle_size ? inflate(&stream_, Z_NO_FLUSH)
                                                                  : Z_DATA_ERROR;
        if (status_ != Z_OK && status_ != Z_STREAM_END)
            return -1;
        return static_cast<la_ssize_t>(buffer_.size() - stream_.avail_out);
    }

    z_stream stream_{};
    std::vector<Bytef> buffer_;
    int status_;
};

const char *error_of(archive *handle)
{
    const char *text = archive_error_string(handle);
    return text != nullptr ? text : "the data is not valid";
}

la_ssize_t append_to_string(archive * /*unused*/, void *target, const void *bytes, size_t size)
{
    static_cast<std::string *>(target)->append(static_cast<const char *>(bytes), size);
    return static_cast<la_ssize_t>(size);
}

/// Checks the whole archive against the limits. Its files go to `files`, if that is not null.
void walk_archive(std::string_view archive_bytes, const std::string &name, Files *files)
{
    const bool zipped = archive_bytes.starts_with(gzip_magic);
    Gunzip gunzip(archive_bytes);
    const Owned<archive, archive_read_free> reader(archive_read_new());
    archive_read_support_format_tar(reader.get());
    const int opened =
        zipped ? archive_read_open(reader.get(), &gunzip, nullptr, Gunzip::read, nullptr)
               : archive_read_open_memory(reader.get(), archive_bytes.data(), archive_bytes.size());
    if (opened != ARCHIVE_OK && !zipped)
        throw Error(fmt::format("{} is not a bundle", name), make_a_bundle);

    const auto damaged = [&] {
        return Error(fmt::format("{} is damaged or cut short: {}", name, error_of(reader.get())));
    };
    if (opened != ARCHIVE_OK)
        throw damaged();

    Budget budget(name);
    archive_entry *entry = nullptr;
    for (int result = 0;
         (result = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
        if (result < ARCHIVE_WARN || result == ARCHIVE_RETRY ||
            archive_entry_pathname(entry) == nullptr)
            throw damaged();
        const std::string path = archive_entry_pathname(entry);
        const la_int64_t size = archive_entry_size(entry);
        budget.spend(path, static_cast<uint64_t>(size));
        if (archive_entry_filetype(entry) != AE_IFREG || files == nullptr)
            continue;

        std::string &content = (*files)[path];
        content.resize(static_cast<size_t>(size));
        if (archive_read_data(reader.get(), content.data(), content.size()) != size)
            throw damaged();
    }
    if (zipped && !gunzip.verify())
        throw damaged();
}

/// Whoever unpacks a bundle and packs it again may put "./" or a folder before each name.
Files without_folder(Files files)
{
    const auto manifest = std::ranges::find_if(files, [](const auto &file) {
        return file.first.ends_with(std::string("/") + bundle_paths::manifest);
    });
    if (files.contains(bundle_paths::manifest) || manifest == files.end())
        return files;

    const std::string folder = manifest->first.substr(0, manifest->first.rfind('/') + 1);
    Files inner;
    for (auto &[path, content] : files) {
        if (path.starts_with(folder))
            inner[path.substr(folder.size())] = std::move(content);
    }
    return inner;
}

/// Lists the regular files at or below `path` of a bundle's folder. It follows no link.
void list_folder(const std::string &root, const std::string &path, Budget &budget, Files &files)
{
    const std::string place = root + '/' + path;
    struct stat status {};
    if (lstat(place.c_str(), &status) != 0)
        return;
    budget.spend(path, S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size) : 0);
    if (S_ISREG(status.st_mode))
        files[path];
    if (!S_ISDIR(status.st_mode))
        return;
    const std::string folder = path.ends_with('/') ? path : path + '/';
    for (const std::string &name : list_directory(place))
        list_folder(root, folder + name, budget, files);
}

} // namespace

bool is_archive(std::string_view bytes)
{
    constexpr size_t tar_magic_at = 257;
    return bytes.starts_with(gzip_magic) ||
           bytes.substr(std::min(tar_magic_at, bytes.size())).starts_with("ustar");
}

std::string pack_bundle(Files files)
{
    const std::time_t now = std::time(nullptr);
    files[bundle_paths::manifest] = make_manifest(now);

    std::string packed;
    const Owned<archive, archive_write_free> writer(archive_write_new());
    const auto check = [&](la_ssize_t result) {
        if (result < 0)
            throw Error(fmt::format("cannot pack the bundle: {}", error_of(writer.get())));
    };
    check(archive_write_set_format_gnutar(writer.get()));
    check(archive_write_add_filter_gzip(writer.get()));
    check(archive_write_set_bytes_in_last_block(writer.get(), 1));
    check(archive_write_open(writer.get(), &packed, nullptr, append_to_string, nullptr));

    Budget budget("the bundle");
    for (const auto &[path, content] : files) {
        budget.spend(path, content.size());
        const Owned<archive_entry, archive_entry_free> entry(archive_entry_new());
        archive_entry_set_pathname(entry.get(), path.c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0600);
        archive_entry_set_mtime(entry.get(), now, 0);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
        check(archive_write_header(writer.get(), entry.get()));
        check(archive_write_data(writer.get(), content.data(), content.size()));
    }
    check(archive_write_close(writer.get()));
    return packed;
}

Files unpack_bundle(std::string_view archive, const std::string &name)
{
    walk_archive(archive, name, nullptr); // One that is past the limits then takes no memory.
    Files files;
    walk_archive(archive, name, &files);
    files = without_folder(std::move(files));
    check_manifest(files, name);
    return files;
}

Files read_bundle(const std::string &path)
{
    if (!is_directory(path))
        return unpack_bundle(read_all(open_input(path), path), path);

    // It may have been unpacked among other things.
    using namespace bundle_paths;
    Files files;
    Budget budget(path);
    for (const char *member : {manifest, devices, doctor, trace, kernel_log, debugfs, parameters})
        list_folder(path, member, budget, files);
    for (auto &[name, content] : files)
        content = read_file(fmt::format("{}/{}", path, name));
    check_manifest(files, path);
    return files;
}

} // namespace dca
