#pragma once

#include <vector>

#include "agent/tools/instruments.hpp"

// The parts behind instruments.hpp.
namespace grinder {

// A file that a process of the run wrote, named PREFIX.PID or PREFIX.PID.NUMBER.
struct ProcessFile {
  int64_t pid = 0;
  int64_t number = 0;
  std::string path;

  // Empty for anything but a plain file: the test can write in this directory, and a FIFO must not block the agent.
  std::string read(size_t limit) const;
};

struct EndedRun {
  std::string directory;
  Strings file_names;
  std::string_view log;
  std::optional<int> exit_code;
  bool killed = false;

  // By process, then by number.
  std::vector<ProcessFile> files(std::string_view prefix) const;
};

void add_text(ToolResults& results, std::string_view text);
void add_finding(ToolResults& results, std::string_view text);
void add_error(ToolResults& results, std::string_view summary, std::string_view quoted_line);

void add_sanitizer_options(Launch& launch, const std::string& directory);
void add_coverage_paths(Launch& launch, const std::string& directory);
void read_sanitizers(const EndedRun& run, ToolResults& results);

void put_under_valgrind(Launch& launch, const Instruments& instruments, const std::string& directory);
void read_valgrind(const Instruments& instruments, const EndedRun& run, ToolResults& results);

void pass_jit_flags(Launch& launch, const Strings& flags);
void read_jvm_output(const Instruments& instruments, const Launch& launch, std::string_view log, ToolResults& results);

}  // namespace grinder
