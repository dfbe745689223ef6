#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace grinder {

// The functions of a 64-bit ELF file. One that cannot be read has none.
class ElfSymbols {
 public:
  explicit ElfSymbols(const std::string& path);

  struct Symbol {
    std::string name;  // Demangled; "" if no symbol covers the address.
    uint64_t start = 0;
  };
  Symbol function_at(uint64_t address) const;
  bool has_debug_information() const { return has_debug_information_; }

 private:
  struct Function {
    uint64_t start;
    uint64_t size;
    uint32_t name;
  };

  void read(const std::string& path);

  std::vector<Function> functions_;  // By start.
  std::string names_;
  bool has_debug_information_ = false;
};

}  // namespace grinder
