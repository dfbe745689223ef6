#include <algorithm>

#include "agent/cases/driver.hpp"
#include "schema/reports/pattern.hpp"

// Maven and Gradle, which write JUnit reports by themselves, and cannot list their tests.
namespace grinder::drivers {
namespace {

// The class is the group, and the method the id. A name with anything else in it would be their filters' syntax.
std::optional<ListedCase> java_method(const std::string& typed, std::span<const ListedCase>) {
  static const Pattern parts{R"(\A(?:([\w$.]*)[.#])?([\w$]+)(?:[(\[].*)?\z)"};
  const Match name = parts.first_in(typed);
  return name ? std::optional(ListedCase{typed, name.text(2), name.text(1)}) : std::nullopt;
}

void steer_maven(const CaseRequest& request, Steering& steering) {
  if (request.mode != CaseRequest::Mode::select) return;
  Strings filters;
  for (const ListedCase& test : request.selected)
    filters.push_back((test.group.empty() ? "*" : test.group) + "#" + test.id);
  steering.arguments.remove_flag({"-Dtest"});
  // Other modules have no such test.
  steering.arguments.append({checked_argument("-Dtest=" + join(filters, ","), "Maven"), "-DfailIfNoTests=false",
                             "-Dsurefire.failIfNoSpecifiedTests=false"});
}

void steer_gradle(const CaseRequest& request, Steering& steering) {
  if (request.mode != CaseRequest::Mode::select) return;
  RunnerArguments& arguments = steering.arguments;
  arguments.remove_with_value({"--tests"});
  Strings filters;
  for (const ListedCase& test : request.selected) filters.push_back("--tests=*" + test.group + "." + test.id);
  // The option belongs to the task before it.
  const auto task = std::find_if(arguments.words.rbegin(), arguments.words.rend(), [](const ShellWord& word) {
    static const Pattern test_task{R"(\A(?:[\w:.-]*:)?(?:test\w*|\w+Tests?)\z)"};
    return test_task.found_in(word.text) && word.text.find("clean") == std::string::npos;
  });
  arguments.insert(task == arguments.words.rend() ? arguments.words.size() : arguments.words.rend() - task, filters);
}

}  // namespace

const Driver& maven() {
  static const Driver driver{.kind = RunnerKind::maven,
                             .steer = steer_maven,
                             .case_from_name = java_method,
                             .announces_starts = false,
                             .result_files = [](std::string_view) { return Strings{"**/*-reports/TEST-*.xml"}; },
                             .read_result_file = add_report,
                             .known_as = "Maven"};
  return driver;
}

const Driver& gradle() {
  static const Driver driver{.kind = RunnerKind::gradle,
                             .steer = steer_gradle,
                             .case_from_name = java_method,
                             .announces_starts = false,
                             .result_files = [](std::string_view) { return Strings{"**/test-results/*/TEST-*.xml"}; },
                             .read_result_file = add_report,
                             .known_as = "Gradle"};
  return driver;
}

}  // namespace grinder::drivers
