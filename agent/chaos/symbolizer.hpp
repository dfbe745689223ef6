#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "agent/chaos/elf_symbols.hpp"
#include "agent/process/execution.hpp"

namespace grinder {

struct SourceFrame {
  std::string function;  // "FILE+0x1234" where it has no name.
  std::string file;      // Its base name. Empty without debug information.
  int64_t line = 0;
  bool is_library = false;
  std::optional<int64_t> lines_in;  // From its function's first line. Not known of one that was inlined.
};

// The output of one of the machine's programs; nothing if it has no such program.
using RunTool = std::function<std::optional<std::string>(const Strings& arguments)>;

// Names return addresses, and remembers them. Names come from the files' own symbols. Lines, and functions that were
// inlined, need an addr2line. Any thread may use it.
class Symbolizer {
 public:
  // For each address its frames, the innermost first.
  std::map<uint32_t, std::vector<SourceFrame>> frames_at(const std::string& path, const std::set<uint32_t>& addresses,
                                                         const RunTool& run_tool);

 private:
  struct Module {
    std::string stamp;  // It changes when the file does.
    ElfSymbols symbols;
    std::map<uint32_t, std::vector<SourceFrame>> frames;
  };

  std::mutex mutex_;
  std::map<std::string, Module> modules_;
};

}  // namespace grinder
