#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model/spec.hpp"
#include "schema/reports/shell_commands.hpp"

// Which test runners a command starts, as far as its words show. No I/O.
namespace grinder {

enum class RunnerKind : uint8_t {
  pytest,
  jest,
  vitest,
  mocha,
  googletest,
  ctest,
  go_test,
  cargo_test,
  node_test,
  maven,
  gradle,
  jtreg,
  tkg,
  other,  // Known by name, but grinder neither selects nor shuffles its cases.
};

// These are steered from inside, by a plug-in, so their arguments need not be in sight.
inline bool takes_plugin(RunnerKind kind) {
  return kind <= RunnerKind::mocha;
}

struct RunnerCall {
  RunnerKind kind = RunnerKind::other;
  std::string name;
  ShellCommand command;
  size_t first_argument = 0;       // In its words: the one after "go test", or after "ctest".
  bool is_behind_wrapper = false;  // One that is not known, and may run it anywhere.
};

struct RunnerCalls {
  std::vector<RunnerCall> calls;
  std::optional<size_t> script;  // The word that is the script of `sh -c`, if the calls are in one.
  bool is_one_command = true;
  bool has_launcher = false;       // Such as make, tox or a script, which may start any runner.
  bool has_node_launcher = false;  // Such as npm.

  bool shows_no_sign() const { return calls.empty() && !has_launcher && !has_node_launcher; }
};

// A GoogleTest program may have any name. `is_googletest` is asked about words that may be one, if it is given.
RunnerCalls find_runner_calls(const Strings& command,
                              const std::function<bool(const std::string&)>& is_googletest = nullptr);

// Whether the user's own words select the case, with {{case}} or $GRINDER_CASE.
bool selects_its_own_case(const Spec& spec, const Variant& variant);

// Throws BadInput if the spec asks of its runner what that is known not to do, or puts {{case}} where it does harm.
void check_case_options(const Spec& spec);

}  // namespace grinder
