#include <map>
#include <utility>

#include "agent/cases/console.hpp"
#include "agent/cases/driver.hpp"
#include "schema/reports/node_tap.hpp"
#include "schema/reports/pattern.hpp"

// node:test, with its TAP and its spec reporter.
namespace grinder::drivers {
namespace {

std::optional<size_t> add_node_case(std::string_view id, CaseResult result, ObservedCases& cases) {
  const std::optional<std::string_view> name = node_case_name(id, result);
  if (!name) return std::nullopt;
  const size_t record = cases.start(node_case_class, *name, id);
  cases.end(record, result);
  return record;
}

class NodeConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    if (form_ == Form::none && line.starts_with("# Subtest: ")) form_ = Form::tap;
    if (form_ == Form::tap) {
      read_tap_line(line, cases);
    } else if (form_ != Form::none || line.starts_with('\xe2') || line.starts_with('\xef')) {
      read_spec_line(line, cases);
    }
    return form_ == Form::tap || form_ == Form::spec;
  }

  void finish(ObservedCases& cases) override { end_explanation(cases); }

 private:
  enum class Form : uint8_t { none, tap, spec, spec_failures };

  void read_tap_line(std::string_view line, ObservedCases& cases) {
    if (!points_.is_in_point()) {
      if (line.starts_with("# duration_ms ") || line.starts_with("# tests ")) form_ = Form::none;
      output_.clear();
    }
    output_.add_line(line);
    const std::optional<NodePoint> point = points_.read(line);
    if (!point || point->is_parent) return;
    const auto record = add_node_case(point->name, point->result, cases);
    if (record && point->result == CaseResult::failed) cases.explain(*record, output_.text());
  }

  void read_spec_line(std::string_view line, ObservedCases& cases) {
    static const Pattern verdict{
        R"(\A( *)(?:(\xe2\x9c\x96)|\xe2\x9c\x94|\xef\xb9\xa3|\xe2\x9a\xa0|\xe2\x96\xb6) (.*) \(\d+\.\d+ms\)( # .*)?\z)"};
    const Match test = verdict.first_in(line);
    if (form_ == Form::spec_failures) {
      if (test || line.starts_with("test at ")) end_explanation(cases);
      if (const auto failed = failed_.find(test.text(3)); failed != failed_.end()) explained_ = failed->second;
      if (explained_) output_.add_line(line);
    } else if (line == "\xe2\x9c\x96 failing tests:" && !failed_.empty()) {
      form_ = Form::spec_failures;
      end_explanation(cases);
    } else if (line.starts_with("\xe2\x84\xb9 tests ")) {
      form_ = Form::none;
    } else if (line.starts_with("\xe2\x96\xb6 ") && !test) {
      form_ = Form::spec;
    } else if (test) {
      form_ = Form::spec;
      if (std::exchange(last_indent_, test[1].size()) > test[1].size()) return;
      const CaseResult result = !test[4].empty()  ? CaseResult::skipped
                                : test[2].empty() ? CaseResult::passed
                                                  : CaseResult::failed;
      const auto record = add_node_case(test[3], result, cases);
      if (record && result == CaseResult::failed) failed_[test.text(3)] = *record;
    }
  }

  void end_explanation(ObservedCases& cases) {
    if (explained_) cases.explain(*explained_, "\xe2\x9c\x96 failing tests:\n" + output_.text());
    explained_.reset();
    output_.clear();
  }

  Form form_ = Form::none;
  size_t last_indent_ = 0;
  NodePointReader points_;
  std::map<std::string, size_t> failed_;
  std::optional<size_t> explained_;
  CaseOutput output_;
};

// Node 20 lists the tests that a pattern leaves out. Later ones do not.
std::vector<ListedCase> read_node_listing(std::string_view output) {
  ConsoleCases console(RunnerKind::node_test);
  console.add(output);
  std::vector<ListedCase> listed;
  for (const CaseRecord& record : console.finish().records) listed.push_back({record.full_name(), record.id});
  return listed;
}

void steer_node(const CaseRequest& request, Steering& steering) {
  if (request.mode == CaseRequest::Mode::run_all) return;
  RunnerArguments& arguments = steering.arguments;
  arguments.remove_with_value({"--test-name-pattern"});
  if (request.mode == CaseRequest::Mode::list) return arguments.insert(0, {"--test-name-pattern=(?!)"});
  Strings names;
  for (const ListedCase& test : request.selected) names.push_back(regex_quoted(test.id));
  arguments.insert(0, {checked_argument("--test-name-pattern=^(?:" + join(names, "|") + ")$", "node")});
}

}  // namespace

const Driver& node_test() {
  static const Driver driver{.kind = RunnerKind::node_test,
                             .steer = steer_node,
                             .read_listing = read_node_listing,
                             .listing_may_miss = true,
                             .announces_starts = false,
                             .console_reader = make_reader<NodeConsole>};
  return driver;
}

}  // namespace grinder::drivers
