#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/reports/report.hpp"

// What a runner shows of its test cases without being asked for a report.
namespace grinder {

// A case as its runner selects it.
struct ListedCase {
  std::string name;   // As in a report: "Class.name".
  std::string id;     // What the runner's selector takes.
  std::string group;  // Its file, package or program, where the id does not say.
};

// One start of a case. A case that is repeated has several.
struct CaseRecord {
  std::string suite;
  std::string name;
  std::string id;
  CaseResult result = CaseResult::failed;
  bool is_unfinished = true;    // The run ended during it.
  bool has_own_output = false;  // While it is unfinished: `detail` is all that it printed.
  std::string detail;

  std::string full_name() const { return qualified_name(suite, name); }
};

class ObservedCases {
 public:
  // Returns its place in `records`. Past the limit that is the place of the last, which stands for all the rest.
  size_t start(std::string_view suite, std::string_view name, std::string_view id = "");
  // A detail is kept only for a failure.
  void end(size_t record, CaseResult result, std::string_view detail = "");
  void explain(size_t record, std::string_view detail);
  // The run ended during it, after it had printed this.
  void leave_unfinished(size_t record, std::string_view output);
  // For a record that turns out to be no case, or one whose result nobody can know.
  void forget(size_t record);
  // Removes those, which moves the others.
  void tidy();

  std::vector<CaseRecord> records;  // In the order in which they started.
  std::vector<ListedCase> listed;   // Known to exist, whether or not they ran.
  bool is_cut = false;              // There were too many to keep.
  bool is_complete = false;         // The runner has no case but those in `records` and `listed`.
  bool needs_all_files = false;     // The selected cases' files could not be loaded without the others.
  bool was_shuffled = false;        // The runner said so.

 private:
  size_t detail_bytes_ = 0;
};

// The two ends of what one case prints, in bounded memory.
class CaseOutput {
 public:
  void add_line(std::string_view line);
  const std::string& text() const { return text_; }
  void clear() { text_.clear(); }

 private:
  std::string text_;
};

}  // namespace grinder
