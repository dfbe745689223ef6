#include "agent/process/core_file.hpp"

#include <elf.h>
#include <link.h>
#include <sys/procfs.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace grinder {
namespace {

template <class Record>
Record record_at(std::string_view bytes, size_t offset) {
  Record record{};
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof record)
    std::memcpy(&record, &bytes[offset], sizeof record);
  return record;
}

// NT_FILE is a count, a page size, three words per mapping, and then the names. The program is mapped first.
std::string first_mapped_file(std::string_view note) {
  const auto count = record_at<size_t>(note, 0);
  const size_t names = (2 + 3 * count) * sizeof(size_t);
  if (count > note.size() || names >= note.size()) return "";
  return std::string(note.substr(names, note.find('\0', names) - names));
}

}  // namespace

std::optional<CoreOrigin> origin_of_core(const Fd& file) {
  const std::string start = read_at(file, 0, 4096);
  const auto header = record_at<ElfW(Ehdr)>(start, 0);
  if (!start.starts_with(ELFMAG) || header.e_type != ET_CORE) return std::nullopt;
  const auto segment = record_at<ElfW(Phdr)>(start, header.e_phoff);
  if (segment.p_type != PT_NOTE || segment.p_offset > INT32_MAX) return std::nullopt;

  const std::string notes =
      read_at(file, static_cast<int64_t>(segment.p_offset), std::min<size_t>(segment.p_filesz, 4 << 20));
  const auto padded = [](size_t size) { return (size + 3) & ~size_t{3}; };
  CoreOrigin origin;
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size();) {
    const auto note = record_at<ElfW(Nhdr)>(notes, at);
    at += sizeof note + padded(note.n_namesz);
    const std::string_view content = std::string_view(notes).substr(std::min(at, notes.size()), note.n_descsz);
    if (note.n_type == NT_FILE) origin.program = first_mapped_file(content);
    if (note.n_type == NT_PRPSINFO) {
      origin.parent = record_at<elf_prpsinfo>(content, 0).pr_ppid;
      origin.session = record_at<elf_prpsinfo>(content, 0).pr_sid;
    }
    at += padded(note.n_descsz);
  }
  return origin;
}

bool dumps_core(int signal) {
  constexpr std::array signals = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGQUIT, SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU, SIGXFSZ};
  return std::find(signals.begin(), signals.end(), signal) != signals.end();
}

CorePattern parse_core_pattern(std::string_view pattern, bool uses_pid) {
  pattern = trimmed(pattern);
  if (pattern.empty()) return {"", "nothing"};
  if (pattern[0] == '|' || pattern[0] == '@') return {"", std::string(split(pattern.substr(1), ' ')[0])};
  std::string glob;
  for (size_t at = 0; at < pattern.size(); ++at) {
    glob += pattern[at] == '%' ? '*' : pattern[at];
    if (pattern[at] == '%') ++at;
  }
  return {glob + (uses_pid && pattern.find("%p") == std::string_view::npos ? ".*" : ""), ""};
}

const CorePattern& machine_core_pattern() {
  static const CorePattern pattern = parse_core_pattern(try_read_file("/proc/sys/kernel/core_pattern").value_or(""),
                                                        try_read_file("/proc/sys/kernel/core_uses_pid") == "1\n");
  return pattern;
}

}  // namespace grinder
