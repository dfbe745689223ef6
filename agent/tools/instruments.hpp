#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "schema/base/text.hpp"
#include "schema/model/profile.hpp"

// How a run is launched under Valgrind, sanitizers and JVM flags, and what they leave. Nothing here starts a process.
namespace grinder {

struct Instruments {
  std::string tool;  // "", memcheck, helgrind, drd, cachegrind or callgrind.
  Strings tool_args;
  Strings jit;
  bool for_openj9 = false;  // Some variant of the grind has a flag that only OpenJ9 takes.
};

struct Launch {
  Strings arguments;
  std::map<std::string, std::string> environment;  // All of it, inherited variables too.
  std::string vgdb_prefix;                         // "" unless under Valgrind.
  bool jit_placed = false;                         // The caller has put the flags where {{jit}} stood.
};

struct ToolResults {
  std::string finding;  // The first in any process, as the tool prints it; "" if none.
  std::string text;     // For the run's log: findings, fatal signals and the tools' complaints. At most 512 KiB.
  std::string error;    // Why the test could not be run as asked. Never set beside a finding.
  Strings warnings;     // For the grind, so their wording is constant.
  std::optional<Profile> profile;
};

// The flags as a JVM should get them. OpenJ9 obeys only its last -Xjit, so several become one, in the last one's place.
// -XX:+MergeCompilerOptions follows them, so that those which the JVM gets from elsewhere count too.
Strings jit_flags(const Strings& given);
bool is_openj9_flag(const std::string& flag);

// `directory` is empty, private and absolute. Instruction counts repeat only if its path is equally long in every run.
// Under memcheck, helgrind and drd this writes a file there, and throws std::system_error if it cannot.
void instrument(Launch& launch, const Instruments& instruments, const std::string& directory);

// `launch` is as `instrument` left it, and `log` is the run's output. A sanitizer that refuses its options says so only
// there, so a run that failed is worth reading even if `directory` is still empty.
ToolResults read_tool_results(const Instruments& instruments, const Launch& launch, const std::string& directory,
                              std::string_view log, std::optional<int> exit_code, bool killed);

}  // namespace grinder
