#pragma once

#include <fcntl.h>

#include "agent/tools/instruments.hpp"
#include "tests/unit/support.hpp"

namespace grinder::test {

inline std::string tool_output(const std::string& name) {
  return read_file(fixture("tools/" + name));
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// A run that has ended, and what it left in its directory.
struct ToolRun {
  Instruments instruments;
  std::map<std::string, std::string> files;
  std::string log;
  std::optional<int> exit_code = 0;
  bool killed = false;
  Launch launch{.arguments = {"./test"}};

  ToolResults results() const {
    const TemporaryDirectory directory;
    Launch started = launch;
    instrument(started, instruments, directory.path());
    for (const auto& [name, text] : files) {
      write_all(open_file(directory.path() + "/" + name, O_WRONLY | O_CREAT).get(), text);
    }
    return read_tool_results(instruments, started, directory.path(), log, exit_code, killed);
  }
};

}  // namespace grinder::test
