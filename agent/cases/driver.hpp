#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cases/observed_cases.hpp"
#include "schema/reports/runner_calls.hpp"

// How grinder lists, selects and shuffles one runner's cases, and learns their results. Nothing here does I/O.
namespace grinder {

struct CaseRequest {
  enum class Mode : uint8_t { run_all, list, select };

  Mode mode = Mode::run_all;
  std::vector<ListedCase> selected;  // In order, with the case that is judged last.
  std::optional<int64_t> seed;       // Of the shuffle.
  bool judges_case = false;
  std::string directory;  // The agent's own, for files that the runner is to read or write.

  bool changes_run() const { return mode != Mode::run_all || seed; }
};

// The arguments after a runner's own words, to be edited.
class RunnerArguments {
 public:
  explicit RunnerArguments(std::vector<ShellWord> given) : words(std::move(given)) {}

  // Each of these takes an option's names, and knows both "NAME=VALUE" and NAME by itself.
  using Names = std::initializer_list<std::string_view>;
  bool has(Names names) const;
  void remove_flag(Names names);
  void remove_with_value(Names names);
  // The place of this word, or the number of words.
  size_t place_of(std::string_view word) const;
  void insert(size_t place, const Strings& added);
  void append(const Strings& added) { insert(words.size(), added); }

  std::vector<ShellWord> words;
};

// Turns a runner's output back into what it would have been without the edits. It gets whole lines, and then nothing.
using OutputRestorer = std::function<std::string(std::optional<std::string_view> line)>;

struct Steering {
  std::string variable(const std::string& name) const { return variables.contains(name) ? variables.at(name) : ""; }

  RunnerArguments arguments;
  std::map<std::string, std::string> variables;  // The run's environment.
  std::map<std::string, std::string> files;      // To be written, by their paths in the request's directory.
  OutputRestorer restore_output;
};

class ConsoleReader {
 public:
  virtual ~ConsoleReader() = default;
  // Returns whether the lines that follow are its runner's too. No other reader sees those.
  virtual bool read(std::string_view line, ObservedCases& cases) = 0;
  virtual void finish(ObservedCases& cases) = 0;
};

// What else may run when cases are selected.
enum class Entailed : uint8_t { nothing, parents_and_subtests, fixtures };

struct Driver {
  RunnerKind kind = RunnerKind::other;
  // Throws std::runtime_error if the runner cannot be told that.
  void (*steer)(const CaseRequest& request, Steering& steering) = nullptr;
  // Reads the output of a run in the mode `list`.
  std::vector<ListedCase> (*read_listing)(std::string_view output) = nullptr;
  // For a name that no listing has. A runner with this and no `read_listing` is never asked for one.
  std::optional<ListedCase> (*case_from_name)(const std::string& typed, std::span<const ListedCase> listed) = nullptr;
  bool listing_may_miss = false;  // Some cases are known only once they have run.
  bool announces_starts = true;   // So it is known during which case a run ended.
  Entailed entailed = Entailed::nothing;
  std::unique_ptr<ConsoleReader> (*console_reader)() = nullptr;
  // For a runner that writes its results to files by itself: patterns for them, and how to read one.
  Strings (*result_files)(std::string_view log) = nullptr;
  void (*read_result_file)(std::string_view bytes, ObservedCases& cases) = nullptr;
  std::string_view known_as;  // The name of the KnownRunner whose output shows that there may be such files.
};

// Those of the runners that take no plug-in, launchers first.
std::span<const Driver* const> all_drivers();
// Null for any other.
const Driver* driver_for(RunnerKind kind);

// Text as a pattern that matches only it, in the dialects of Go, JavaScript and CMake.
std::string regex_quoted(std::string_view text);
// Throws std::runtime_error if no program could be given so long an argument.
std::string checked_argument(std::string argument, std::string_view runner);

template <class Reader>
std::unique_ptr<ConsoleReader> make_reader() {
  return std::make_unique<Reader>();
}

namespace drivers {
const Driver& cargo_test();
const Driver& ctest();
const Driver& go_test();
const Driver& googletest();
const Driver& gradle();
const Driver& jtreg();
const Driver& maven();
const Driver& node_test();
const Driver& tkg();
}  // namespace drivers

// A runner's own JUnit report, in the request's directory, which fills in what its console leaves out.
inline constexpr std::string_view own_report_name = "report.xml";
void add_report(std::string_view bytes, ObservedCases& cases);

}  // namespace grinder
