#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/test_runners/runner_notes.hpp"
#include "schema/base/text.hpp"

namespace grinder {

// What was seen in the whole of a run's output, of which a stored log keeps only the ends.
struct OutputFindings {
  struct Forbidden {
    std::string pattern;
    std::string line;
    bool operator==(const Forbidden&) const = default;
  };

  std::optional<Forbidden> forbidden;  // The first line that matched the first --fail-on pattern to match at all.
  std::optional<std::string> missing;  // The first --require pattern that no line matched.
  std::string tool_finding;            // The first report of a sanitizer or Valgrind, with the lines after it.
  RunnerNotes runners;

  bool operator==(const OutputFindings&) const = default;
};

// Compiled once per grind. Threads may share it.
class OutputPatterns {
 public:
  // Throws BadInput for a pattern that does not compile.
  OutputPatterns(const Strings& fail_on, const Strings& require);

 private:
  friend class OutputScanner;
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

// Reads output as it streams by, in bounded memory. Where the chunks are split makes no difference.
class OutputScanner {
 public:
  // A longer line is searched in overlapping pieces, so only a match longer than the overlap can be missed.
  static constexpr size_t piece_bytes = 256 << 10;
  static constexpr size_t overlap_bytes = 32 << 10;

  explicit OutputScanner(const OutputPatterns& patterns);
  void add(std::string_view chunk);
  OutputFindings finish();

 private:
  void extend_line(std::string_view bytes);
  void end_line();
  void scan(std::string_view bytes, bool cut_before, bool cut_after);
  void scan_for_tools(std::string_view lines);

  std::shared_ptr<const OutputPatterns::Compiled> patterns_;
  std::string line_;  // The line that the last chunk left open.
  bool line_was_cut_ = false;
  size_t fail_on_to_try_;
  std::vector<bool> required_seen_;
  OutputFindings findings_;
};

}  // namespace grinder
