#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "agent/cases/driver.hpp"
#include "agent/cases/go_output.hpp"
#include "schema/base/json.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::drivers {
namespace {

// The tests of one package, whose name comes only with its last line.
class GoPackage {
 public:
  bool is_open() const { return !records_.empty(); }

  void read(std::string_view line, ObservedCases& cases) {
    using Kind = GoLine::Kind;
    const GoLine go = GoLine::read(line);
    const auto test = open_.find(go.name);
    if (go.kind == Kind::run) {
      records_.push_back(cases.start("", go.name, go.name));
      open_[go.name] = {records_.back()};
      current_ = last_started_ = go.name;
      last_failed_.clear();
      printed_.clear();
    } else if (go.kind == Kind::package_end) {
      end(go.name, line.find("\t(cached)") != std::string_view::npos, cases);
    } else if (test == open_.end()) {
      if (line.starts_with("-test.shuffle ")) cases.was_shuffled = true;
      note_output(line, go.kind == Kind::logged || (in_logged_text_ && line.starts_with("        ")));
    } else if (go.kind == Kind::verdict) {
      const CaseResult result = go.word == "PASS"   ? CaseResult::passed
                                : go.word == "FAIL" ? CaseResult::failed
                                                    : CaseResult::skipped;
      cases.end(test->second.record, result, "--- FAIL: " + go.name + " (0.00s)\n" + test->second.logged.text());
      if (result == CaseResult::failed) last_failed_.push_back(test->second.record);
      open_.erase(test);
    } else {
      if (go.kind == Kind::pause) test->second.is_parallel = true;
      if (go.kind != Kind::name) test->second.is_paused = go.kind == Kind::pause;
      current_ = go.name;
    }
  }

  // `name` is empty if the output ended first.
  void end(const std::string& name, bool is_cached, ObservedCases& cases) {
    static const Pattern recovered_panic{R"(^panic: .*\[recovered)"};
    const std::string& printed = printed_.text();
    // A test that panics gets its verdict, and takes the others down with it.
    const bool is_explained = !last_failed_.empty() && recovered_panic.found_in(printed);
    if (is_explained) {
      for (const size_t record : last_failed_) cases.explain(record, printed);
    }
    for (const auto& [id, test] : open_) {
      // A subtest's verdict waits for its parent's, so an earlier one may have ended in any way.
      const bool is_latest = id == last_started_ || last_started_.starts_with(id + "/");
      if (is_explained || test.is_paused || !(is_latest || test.is_parallel)) {
        cases.forget(test.record);
        cases.listed.push_back({qualified_name(case_name(name), case_name(id)), id, name});
      } else if (name.empty() || printed.find("SIGQUIT: quit") != std::string::npos) {
        cases.leave_unfinished(test.record, printed);
      } else {
        cases.end(test.record, CaseResult::failed, printed);
      }
    }
    for (const size_t record : records_) {
      cases.records.at(record).suite = case_name(name);
      if (is_cached) cases.forget(record);
    }
    *this = GoPackage();
  }

 private:
  struct Test {
    size_t record = 0;
    bool is_parallel = false;
    bool is_paused = false;
    CaseOutput logged;
  };

  void note_output(std::string_view line, bool is_logged) {
    const auto current = is_logged ? open_.find(current_) : open_.end();
    in_logged_text_ = current != open_.end();
    if (is_open()) (in_logged_text_ ? current->second.logged : printed_).add_line(line);
  }

  std::vector<size_t> records_;
  std::map<std::string, Test> open_;
  std::string current_;
  std::string last_started_;
  std::vector<size_t> last_failed_;
  bool in_logged_text_ = false;
  CaseOutput printed_;  // Since the last start, apart from what tests logged.
};

class GoConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases& cases) override {
    if (line.starts_with("{\"") && line.find(R"("Action":"output")") != std::string_view::npos && !plain_.is_open()) {
      read_event(line, cases);
    } else if (plain_.is_open() || line.starts_with("=== RUN ") || line.starts_with("-test.shuffle ")) {
      plain_.read(line, cases);
    }
    return plain_.is_open();
  }

  void finish(ObservedCases& cases) override {
    plain_.end("", false, cases);
    for (auto& [name, package] : in_json_) package.end(name, false, cases);
  }

 private:
  void read_event(std::string_view line, ObservedCases& cases) {
    constexpr size_t most_packages = 10'000;
    const Json event = Json::parse_or_null(line);
    if (event.is_null()) return;
    std::string_view output = event["Output"].text();
    if (in_json_.size() < most_packages) in_json_[event["Package"].text()].read(take_line(output), cases);
  }

  GoPackage plain_;
  std::map<std::string, GoPackage> in_json_;
};

std::vector<ListedCase> read_go_listing(std::string_view output) {
  static const Pattern test_name{R"(\A(?:Test|Example|Fuzz)\S*\z)"};
  std::vector<ListedCase> listed;
  Strings names;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (test_name.found_in(line)) names.emplace_back(line);
    const GoLine go = GoLine::read(line);
    if (go.kind != GoLine::Kind::package_end) continue;
    for (const std::string& name : std::exchange(names, {}))
      listed.push_back({qualified_name(case_name(go.name), case_name(name)), name, go.name});
  }
  return listed;
}

// Subtests are not listed, but the start of their names is.
std::optional<ListedCase> go_subtest(const std::string& typed, std::span<const ListedCase> listed) {
  static const Pattern parts{R"(\A((?:.*?\.)??(?:Test|Fuzz)[^/.]*)(/.+))"};
  const Match name = parts.first_in(typed);
  if (!name) return std::nullopt;
  const std::string parent = name.text(1);
  const auto is_parent = [&](const ListedCase& test) { return test.name == parent || test.name.ends_with(parent); };
  auto found = std::find_if(listed.begin(), listed.end(), [&](const ListedCase& test) { return test.name == parent; });
  if (found == listed.end() && std::count_if(listed.begin(), listed.end(), is_parent) == 1)
    found = std::find_if(listed.begin(), listed.end(), is_parent);
  if (found == listed.end()) return std::nullopt;
  return ListedCase{qualified_name(case_name(found->group), case_name(found->id + name.text(2))),
                    found->id + name.text(2), found->group};
}

// The places of the packages among the arguments. Once they have ended, what follows is the test program's.
std::vector<size_t> go_packages_in(const RunnerArguments& arguments) {
  static const Pattern takes_value{
      R"(\A--?(?:test\.)?(?:C|p|o|run|skip|count|cpu|list|parallel|shuffle|timeout|tags|exec|vet|mod|modfile|overlay|pgo)"
      R"(|pkgdir|toolexec|compiler|buildmode|installsuffix|trace|outputdir|bench|benchtime|fuzz\w*|cover(?:mode|pkg))"
      R"(|\w+flags|\w+profile\w*)\z)"};
  std::vector<size_t> places;
  for (size_t at = 0; at < std::min(arguments.place_of("-args"), arguments.place_of("--")); ++at) {
    const std::string& word = arguments.words[at].text;
    if (!word.starts_with('-')) {
      places.push_back(at);
    } else if (!places.empty()) {
      break;
    } else if (takes_value.found_in(word)) {
      ++at;
    }
  }
  return places;
}

// A parent runs anyway, and naming it would run all its subtests.
std::string go_pattern_for(const std::vector<ListedCase>& selected) {
  std::set<std::string> ids;
  for (const ListedCase& test : selected) ids.insert(test.id);
  for (const ListedCase& test : selected) {
    for (size_t end = test.id.find('/'); end != std::string::npos; end = test.id.find('/', end + 1))
      ids.erase(test.id.substr(0, end));
  }
  static const Pattern slash{"/"};
  Strings patterns;
  for (const std::string& id : ids) patterns.push_back("^" + slash.replaced(regex_quoted(id), "$/^") + "$");
  return join(patterns, "|");
}

void select_go_tests(const CaseRequest& request, RunnerArguments& arguments) {
  arguments.remove_with_value({"-run", "--run", "-test.run"});
  arguments.remove_flag({"-failfast"});
  Strings packages;
  for (const ListedCase& test : request.selected) {
    if (std::find(packages.begin(), packages.end(), test.group) == packages.end()) packages.push_back(test.group);
  }
  // Files that are named one by one make a package with no path.
  const auto has_path = [](const std::string& package) {
    return !package.empty() && package != "command-line-arguments" && !package.starts_with('_') &&
           !package.starts_with('-');
  };
  const std::vector<size_t> places = go_packages_in(arguments);
  if (!places.empty() && std::all_of(packages.begin(), packages.end(), has_path)) {
    const auto first = arguments.words.begin() + static_cast<ptrdiff_t>(places.front());
    arguments.words.erase(first, first + std::ssize(places));
    arguments.insert(places.front(), packages);
  }
  if (packages.size() > 1) {
    arguments.remove_with_value({"-p"});
    arguments.insert(0, {"-p=1"});
  }
  if (!arguments.has({"-count", "--count", "-test.count"})) arguments.insert(0, {"-count=1"});
  arguments.insert(0, {checked_argument("-run=" + go_pattern_for(request.selected), "go test")});
}

void steer_go(const CaseRequest& request, Steering& steering) {
  static const Pattern verbose_flag{R"((?:\A|\s)--?(?:v|test\.v|json)\b)"};
  RunnerArguments& arguments = steering.arguments;
  if (request.mode == CaseRequest::Mode::list) {
    arguments.remove_flag({"-json", "--json"});
    return arguments.insert(0, {"-list=.*"});
  }
  if (request.mode == CaseRequest::Mode::select) select_go_tests(request, arguments);
  if (request.seed) {
    arguments.remove_with_value({"-shuffle", "--shuffle", "-test.shuffle"});
    arguments.insert(0, {"-shuffle=" + std::to_string(*request.seed)});
  }
  if (arguments.has({"-v", "--v", "-test.v", "-json", "--json", "-c", "-n", "-list", "-bench", "-fuzz", "-C"})) return;
  if (verbose_flag.found_in(steering.variable("GOFLAGS"))) return;
  steering.restore_output = QuietGoOutput(!go_packages_in(arguments).empty());
  arguments.insert(0, {"-v"});
}

}  // namespace

const Driver& go_test() {
  static const Driver driver{.kind = RunnerKind::go_test,
                             .steer = steer_go,
                             .read_listing = read_go_listing,
                             .case_from_name = go_subtest,
                             .listing_may_miss = true,
                             .entailed = Entailed::parents_and_subtests,
                             .console_reader = make_reader<GoConsole>};
  return driver;
}

}  // namespace grinder::drivers
