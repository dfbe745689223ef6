#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cases/observed_cases.hpp"

namespace grinder {

// One line of what `go test -v` prints.
struct GoLine {
  enum class Kind : uint8_t { other, run, pause, resume, name, verdict, logged, package_end };

  static GoLine read(std::string_view line);

  Kind kind = Kind::other;
  std::string name;          // Of a test, or of the package.
  std::string_view word;     // "PASS", "FAIL" or "SKIP"; for a package "ok", "FAIL" or "?".
  std::string_view unended;  // What a test printed before the marker, without a newline.
};

// Go names the tests that pass only under -v. This gives back what it would have printed without, so that logs,
// outcomes and signatures are those of the command as it was given.
class QuietGoOutput {
 public:
  // Given a list of packages, go test shows the output of those that fail and no other.
  explicit QuietGoOutput(bool hides_passing_packages) : hides_passing_packages_(hides_passing_packages) {}

  // Nothing stands for the end.
  std::string operator()(std::optional<std::string_view> line);

 private:
  struct Test {
    struct Part {
      std::string subtest;
      CaseOutput logged;
    };
    std::vector<Part> parts;
    std::string verdict;  // If it failed.
    bool is_parallel = false;
  };

  void note_start(const std::string& name);
  void print_ended();
  void print_and_remove(const std::string& name, const std::string& indent);

  bool hides_passing_packages_;
  bool in_package_ = false;
  bool in_logged_text_ = false;
  std::map<std::string, Test> tests_;
  std::string current_;
  std::string ended_;  // The test at the top whose subtests' verdicts are still coming.
  std::string held_;
};

// The nearest test above this one in `tests`, or the end. A subtest's own name may have slashes.
template <class Tests>
auto go_parent_in(Tests& tests, const std::string& name) {
  for (size_t end = name.rfind('/'); end != std::string::npos && end > 0; end = name.rfind('/', end - 1)) {
    if (const auto parent = tests.find(name.substr(0, end)); parent != tests.end()) return parent;
  }
  return tests.end();
}

}  // namespace grinder
