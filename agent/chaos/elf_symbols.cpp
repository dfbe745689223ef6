#include "agent/chaos/elf_symbols.hpp"

#include <cxxabi.h>
#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr uint64_t max_table_bytes = 256 << 20;

std::string bytes_at(const Fd& file, uint64_t offset, uint64_t size) {
  const auto whole = static_cast<uint64_t>(size_of(file));
  if (offset > whole || size > std::min(whole - offset, max_table_bytes)) return "";
  return read_at(file, static_cast<int64_t>(offset), size);
}

template <class Record>
std::vector<Record> records_at(const Fd& file, uint64_t offset, uint64_t size) {
  const std::string bytes = bytes_at(file, offset, size);
  std::vector<Record> records(bytes.size() / sizeof(Record));
  if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
  return records;
}

}  // namespace

ElfSymbols::ElfSymbols(const std::string& path) {
  try {
    if (is_regular_file(path)) read(path);
  } catch (const std::system_error&) {
    functions_.clear();
  }
}

void ElfSymbols::read(const std::string& path) {
  const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);
  const auto header = records_at<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr));
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return;
  const auto sections = records_at<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum * sizeof(Elf64_Shdr));
  const auto content_of = [&](size_t index) {
    return index < sections.size() ? bytes_at(file, sections[index].sh_offset, sections[index].sh_size) : "";
  };
  has_debug_information_ = content_of(header[0].e_shstrndx).find("debug_line") != std::string::npos;
  const Elf64_Shdr* table = nullptr;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_SYMTAB || (section.sh_type == SHT_DYNSYM && table == nullptr)) table = &section;
  }
  if (table == nullptr) return;
  names_ = content_of(table->sh_link);
  for (const Elf64_Sym& symbol : records_at<Elf64_Sym>(file, table->sh_offset, table->sh_size)) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0 && symbol.st_name < names_.size())
      functions_.push_back({symbol.st_value, symbol.st_size, symbol.st_name});
  }
  std::stable_sort(functions_.begin(), functions_.end(), [](auto& a, auto& b) { return a.start < b.start; });
}

ElfSymbols::Symbol ElfSymbols::function_at(uint64_t address) const {
  const auto next = std::partition_point(functions_.begin(), functions_.end(),
                                         [&](const Function& function) { return function.start <= address; });
  if (next == functions_.begin() || address - next[-1].start >= next[-1].size) return {};
  const char* name = &names_[next[-1].name];
  // A C function named "f" would come out as "float".
  if (std::strncmp(name, "_Z", 2) != 0) return {name, next[-1].start};
  const std::unique_ptr<char, void (*)(void*)> plain(abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return {plain ? plain.get() : name, next[-1].start};
}

}  // namespace grinder
