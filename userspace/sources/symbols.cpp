// SPDX-License-Identifier: GPL-2.0
#include "sources/symbols.h"

#include "util/file.h"
#include "util/owned.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <map>
#include <utility>

namespace dca {
namespace {

using Session = Owned<Dwfl, dwfl_end>;

Session begin_session()
{
    static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                          .find_debuginfo = dwfl_standard_find_debuginfo};
    // A report must not wait for downloads. The tool has one thread here.
    unsetenv("DEBUGINFOD_URLS"); // NOLINT(concurrency-mt-unsafe)
    return Session(dwfl_begin(&callbacks));
}

std::string or_empty(const char *text)
{
    return text != nullptr ? text : "";
}

std::string symbol_at(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Sym symbol{};
    GElf_Off offset = 0;
    const char *name =
        dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    if (name == nullptr || offset >= symbol.st_size)
        return {};
    const std::string_view view = name;
    const Owned<char, free> plain(
        view.starts_with("_Z") ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr);
    return std::string(plain ? plain.get() : view.substr(0, view.find('@')));
}

/// Clang writes no table of address ranges, so this asks each unit.
Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr &bias)
{
    Dwarf_Die *unit = nullptr;
    while ((unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr &&
           dwarf_haspc(unit, address - bias) <= 0) {
    }
    return unit;
}

Dwarf_Word attribute_of(Dwarf_Die &die, unsigned int name)
{
    Dwarf_Attribute attribute{};
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
    return value;
}

/// Adds a frame for each function that `pc` is in, starting from `frame`'s line.
void add_scopes(Site &frames, CallFrame frame, Dwarf_Die *unit, Dwarf_Addr pc)
{
    Dwarf_Die *lexical = nullptr;
    Dwarf_Die *nested = nullptr;
    Dwarf_Files *files = nullptr;
    const int count =
        dwarf_getscopes(unit, pc, &lexical) > 0 ? dwarf_getscopes_die(lexical, &nested) : 0;
    const Owned<Dwarf_Die, free> owned_lexical(lexical);
    const Owned<Dwarf_Die, free> owned_nested(nested);
    dwarf_getsrcfiles(unit, &files, nullptr);

    for (Dwarf_Die &scope : std::span(nested, static_cast<size_t>(std::max(count, 0)))) {
        const int tag = dwarf_tag(&scope);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        frame.function = or_empty(dwarf_diename(&scope));
        frames.push_back(frame);
        if (tag == DW_TAG_subprogram)
            return;
        frame.file =
            or_empty(dwarf_filesrc(files, attribute_of(scope, DW_AT_call_file), nullptr, nullptr));
        frame.line = attribute_of(scope, DW_AT_call_line);
    }
}

/// One frame, and one more for each inlined call.
Site look_up(Dwfl_Module *module, Dwarf_Addr address, CallFrame frame)
{
    if (module == nullptr)
        return {frame};

    Site frames;
    Dwarf_Addr bias = 0;
    frame.function = symbol_at(module, address);
    Dwarf_Die *unit = find_unit(module, address, bias);
    if (Dwarf_Line *line = unit != nullptr ? dwarf_getsrc_die(unit, address - bias) : nullptr) {
        int number = 0;
        dwarf_lineno(line, &number);
        frame.file = or_empty(dwarf_linesrc(line, nullptr, nullptr));
        frame.line = static_cast<uint64_t>(number);
        add_scopes(frames, frame, unit, address - bias);
    }
    return frames.empty() ? Site{frame} : frames;
}

/// A program or library, as it was when it ran.
class ObjectFile {
public:
    explicit ObjectFile(const CallFrame &frame) : session_(begin_session())
    {
        struct stat status {};
        const char *path = frame.object.c_str();
        if (!session_ || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
            static_cast<uint64_t>(status.st_mtime) != frame.mtime)
            return;
        module_ = dwfl_report_elf(session_.get(), path, path, -1, 0, true);
        dwfl_report_end(session_.get(), nullptr, nullptr);
    }

    const Site &frames_at(const CallFrame &frame)
    {
        Site &frames = known_[frame.offset];
        if (frames.empty())
            frames = look_up(module_, frame.offset, frame);
        return frames;
    }

private:
    Session session_;
    Dwfl_Module *module_ = nullptr;
    std::map<uint64_t, Site> known_;
};

int take_frame(Dwfl_Frame *state, void *stack)
{
    constexpr size_t deepest = 16;
    Site &site = *static_cast<Site *>(stack);
    Dwarf_Addr pc = 0;
    Dwarf_Addr start = 0;
    if (!dwfl_frame_pc(state, &pc, nullptr))
        return DWARF_CB_ABORT;

    Dwfl_Module *module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), --pc);
    const char *name =
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
    const Site frames = look_up(module, pc, {or_empty(name), pc - start});
    site.insert(site.end(), frames.begin(), frames.end());
    return site.size() < deepest ? DWARF_CB_OK : DWARF_CB_ABORT;
}

} // namespace

void symbolise(Notes &notes)
{
    std::map<std::pair<std::string, uint64_t>, ObjectFile> files;
    const auto fill = [&](Site &site) {
        for (const CallFrame &frame : std::exchange(site, {})) {
            ObjectFile &file = files.try_emplace({frame.object, frame.mtime}, frame).first->second;
            const Site &frames = file.frames_at(frame);
            site.insert(site.end(), frames.begin(), frames.end());
        }
    };
    for (std::vector<Note> *log : notes.all()) {
        for (Note &note : *log) {
            fill(note.subject.site);
            fill(note.other.site);
        }
    }
}

std::vector<Site> read_stacks(Pid process, const std::vector<Pid> &threads)
{
    const Session session = threads.empty() ? Session() : begin_session();
    const auto pid = static_cast<pid_t>(process);
    if (!session || dwfl_linux_proc_report(session.get(), pid) != 0 ||
        dwfl_report_end(session.get(), nullptr, nullptr) != 0 ||
        dwfl_linux_proc_attach(session.get(), pid, false) != 0)
        return {};

    std::vector<Site> stacks;
    for (const Pid thread : threads)
        dwfl_getthread_frames(session.get(), static_cast<pid_t>(thread), take_frame,
                              &stacks.emplace_back());
    return stacks;
}

std::string read_loader(const std::string &program)
{
    const Fd file(open(program.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    elf_version(EV_CURRENT);
    const Owned<Elf, elf_end> elf(elf_begin(file.get(), ELF_C_READ, nullptr));
    GElf_Phdr header{};
    for (int i = 0; gelf_getphdr(elf.get(), i, &header) != nullptr; i++) {
        if (header.p_type != PT_INTERP)
            continue;
        const Elf_Data *name = elf_getdata_rawchunk(
            elf.get(), static_cast<int64_t>(header.p_offset), header.p_filesz, ELF_T_BYTE);
        if (name != nullptr && name->d_size != 0)
            return {static_cast<const char *>(name->d_buf), name->d_size - 1};
    }
    return {};
}

} // namespace dca
