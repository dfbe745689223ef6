#include <algorithm>
#include <deque>

#include "schema/base/text.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/node_tap.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

const Pattern test_point{R"(^(not )?ok(?:[ \t]+(\d+))?(?:[ \t]+|$))"};
const Pattern plan_line{R"(^1\.\.(\d+)[ \t]*(?:#|$))"};
// A blank must come first, so an escaped \# and the # of a URL start no directive.
const Pattern directive{R"((?i)(?:^|[ \t])#[ \t]*(?:(skip)|(todo)\b|time=))"};
const Pattern escaped{R"(\\([\\#]))"};

std::string description(std::string_view text) {
  text = trimmed(text);
  if (text == "-" || text.starts_with("- ")) text.remove_prefix(1);
  return case_name(escaped.replaced(std::string(trimmed(text)), R"(\1)"));
}

// Only lines at the margin count: a subtest counts once, through its parent's line.
class TapReader {
 public:
  // False once the stream has bailed out.
  bool read(std::string_view line) {
    const std::string_view content = trimmed(line);
    if (content.empty()) return true;
    const bool indented = content.data() != line.data();
    follow_yaml(content, content.data() - line.data());
    if (!in_yaml_ && lower_case(content.substr(0, 9)) == "bail out!") {
      bail_out_ = case_name(trimmed(content.substr(9)));
      return false;
    }
    if (!indented && read_structure(line)) return true;
    if (content.starts_with("# Subtest") && !indented) close_detail();
    in_failed_subtest_ = in_failed_subtest_ || (!in_yaml_ && content.starts_with("not ok"));
    if (explains_failure_ || in_failed_subtest_) notes_.append(line).push_back('\n');
    return true;
  }

  std::optional<Report> finish(std::string_view text) {
    if (!saw_version_ && plans_ == 0 && report_.cases.empty() && !bail_out_) return std::nullopt;
    close_detail();
    report_.subtests = read_node_subtests(text, numbers_.size());
    report_.problem = problem();
    if (!report_.problem.empty()) report_.flaw = Flaw::failing;
    return std::move(report_);
  }

 private:
  // A block ends only at its own depth. Deeper lines are its text, and may be a whole stream of TAP.
  void follow_yaml(std::string_view content, ptrdiff_t depth) {
    if (in_yaml_) {
      in_yaml_ = depth > yaml_depth_ || (depth == yaml_depth_ && content != "...");
    } else if (depth > 0 && content == "---") {
      in_yaml_ = true;
      yaml_depth_ = depth;
    }
  }

  bool read_structure(std::string_view line) {
    if (line.starts_with("TAP version ")) {
      saw_version_ = true;
    } else if (const Match plan = line.starts_with("1..") ? plan_line.first_in(line) : Match()) {
      ++plans_;
      planned_ = to_integer(plan[1]).value_or(INT64_MAX);
    } else if (const Match point = test_point.first_in(line)) {
      add_point(point);
    } else {
      return false;
    }
    return true;
  }

  void add_point(const Match& point) {
    close_detail();
    const Match comment = directive.first_in(point.after);
    const bool ok = point[1].empty();
    TestCase test{.name = description(comment ? comment.before : point.after),
                  .result = ok ? CaseResult::passed : CaseResult::failed};
    if (!comment[2].empty() || (ok && !comment[1].empty())) test.result = CaseResult::skipped;
    const bool has_failed = test.result == CaseResult::failed;
    explains_failure_ = report_.add(std::move(test)) && has_failed;
    if (!explains_failure_) notes_.clear();
    in_failed_subtest_ = false;
    const int64_t number = point[2].empty() ? std::ssize(numbers_) + 1 : to_integer(point[2]).value_or(INT64_MAX);
    numbers_.push_back(static_cast<int32_t>(std::min<int64_t>(number, INT32_MAX)));
  }

  // A failure is explained by its failed subtests, which come before it, and by the lines after it.
  void close_detail() {
    if (!explains_failure_) return;
    report_.cases.back().detail = case_detail(notes_);
    notes_.clear();
    explains_failure_ = false;
  }

  std::string problem() const {
    if (bail_out_) return bail_out_->empty() ? "bailed out" : "bailed out: " + *bail_out_;
    if (plans_ == 0) return "has no plan, so it may be cut short";
    if (plans_ > 1) return "has more than one plan";
    const auto count = static_cast<int64_t>(numbers_.size());
    if (count != planned_) return "planned " + count_of(planned_, "test") + " but has " + with_commas(count);
    // Node 20 numbers a file without tests by its place among the files.
    if (report_.subtests) return "";
    // TAP 14 allows any order.
    std::vector<bool> seen(numbers_.size() + 1);
    for (const int64_t number : numbers_) {
      if (number < 1 || number > count) return "has a test outside its plan";
      if (seen[number]) return "repeats a test number";
      seen[number] = true;
    }
    return "";
  }

  Report report_;
  std::deque<int32_t> numbers_;
  int64_t plans_ = 0;
  int64_t planned_ = 0;
  std::optional<std::string> bail_out_;
  std::string notes_;
  bool saw_version_ = false;
  bool in_yaml_ = false;
  ptrdiff_t yaml_depth_ = 0;
  bool explains_failure_ = false;
  bool in_failed_subtest_ = false;
};

}  // namespace

std::optional<Report> read_tap(std::string_view bytes) {
  const std::string text = plain_text(without_bom(bytes));
  TapReader reader;
  for (std::string_view rest = text; !rest.empty();) {
    if (!reader.read(take_line(rest))) break;
  }
  return reader.finish(text);
}

}  // namespace grinder
