#include "agent/cases/plugins.hpp"

#include <algorithm>
#include <unordered_map>

#include "schema/base/embedded.hpp"
#include "schema/base/json.hpp"
#include "schema/reports/formats.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {

std::span<const EmbeddedFile> runner_plugins();

namespace {

void add_plugin_files(const CaseRequest& request, std::string_view ending, const std::string& folder,
                      SteeredCommand& command) {
  for (const EmbeddedFile& file : runner_plugins()) {
    if (file.name.ends_with(ending)) command.files[folder + "/" + std::string(file.name)] = file.bytes;
  }
  Json selected = Json::array();
  for (const ListedCase& test : request.selected) selected.push(Json::object({{"id", test.id}, {"file", test.group}}));
  // Where one of these is set, the runner was started by a test of another runner.
  Strings signs_of_nesting = {"CTEST_INTERACTIVE_DEBUG_MODE", "NODE_TEST_CONTEXT", "PYTEST_CURRENT_TEST",
                              "JEST_WORKER_ID", "VITEST_WORKER_ID"};
  std::erase_if(signs_of_nesting, [&](const std::string& name) { return command.variables.contains(name); });
  const bool only_lists = request.mode == CaseRequest::Mode::list;
  command.files["plan.json"] =
      Json::object({{"selected", request.mode == CaseRequest::Mode::run_all ? Json() : selected},
                    {"lists", only_lists || (request.judges_case && request.selected.empty())},
                    {"seed", request.seed},
                    {"signs_of_nesting", signs_of_nesting}})
          .dump();
}

std::string with_part(const std::string& list, const char* separator, const std::string& part) {
  return list.empty() ? part : list + separator + part;
}

// A PYTHONPATH that the command sets just for pytest would replace the one with the plug-in.
void keep_python_path(const std::string& folder, const RunnerCalls& found, SteeredCommand& command) {
  static const Pattern plain_path{R"(\A[\w/.@+-]+\z)"};
  constexpr std::string_view assignment = "PYTHONPATH=";
  if (!found.script) {
    for (std::string& word : command.words) {
      if (word.starts_with(assignment) && word.size() > assignment.size()) word += ":" + folder;
    }
    return;
  }
  if (found.calls.size() != 1 || !plain_path.found_in(folder)) return;
  const RunnerCall& call = found.calls.front();
  for (size_t at = call.first_argument; at-- > 0;) {
    const ShellWord& word = call.command.words[at];
    if (word.source.starts_with(assignment) && word.text.size() > assignment.size())
      command.words[*found.script].insert(word.script_end, ":" + folder);
  }
}

std::optional<CaseResult> result_named(std::string_view event) {
  if (event == "passed") return CaseResult::passed;
  if (event == "retried") return CaseResult::retried;
  if (event == "failed") return CaseResult::failed;
  return event == "skipped" ? std::optional(CaseResult::skipped) : std::nullopt;
}

}  // namespace

bool mentions_pytest(std::string_view scripts) {
  static const Pattern name{R"((?i)py\.?test|\b[tn]ox\b)"};
  return name.found_in(scripts);
}

bool gives_default_to(std::string_view variable, std::string_view scripts) {
  static const Pattern default_value{R"((\w+) *\?=|\$\{(\w+):?[-=]|(?:-[zn] "?\$\{?|ifn?def +)(\w+))"};
  for (Match use = default_value.first_in(scripts); use; use = default_value.first_in(use.after)) {
    if (use[1] == variable || use[2] == variable || use[3] == variable) return true;
  }
  return false;
}

// pytest finds it as an installed package. So where a script replaces PYTHONPATH, it is only left out, whereas a name
// in PYTEST_PLUGINS that cannot be imported would stop pytest.
void add_pytest_plugin(const CaseRequest& request, const RunnerCalls& found, SteeredCommand& command) {
  static const Pattern loses_path{R"(PYTHONPATH|\bpython\S* +(?:-\w+ +)*-\w*[IE])"};
  const std::string folder = request.directory + "/python";
  const std::string words = join(command.words, " ");
  add_plugin_files(request, ".py", "python", command);
  command.files["python/grinder_cases-1.dist-info/METADATA"] =
      "Metadata-Version: 2.1\nName: grinder-cases\nVersion: 1\n";
  command.files["python/grinder_cases-1.dist-info/entry_points.txt"] = "[pytest11]\ngrinder_cases = grinder_cases\n";
  command.variables["PYTHONPATH"] = with_part(command.variables["PYTHONPATH"], ":", folder);
  const auto is_pytest_in_sight = [](const RunnerCall& call) {
    return call.kind == RunnerKind::pytest && !call.is_behind_wrapper;
  };
  if (!std::any_of(found.calls.begin(), found.calls.end(), is_pytest_in_sight)) return;
  keep_python_path(folder, found, command);
  const bool finds_no_packages = command.variables.contains("PYTEST_DISABLE_PLUGIN_AUTOLOAD") ||
                                 words.find("PYTEST_DISABLE_PLUGIN_AUTOLOAD") != std::string::npos ||
                                 words.find("--disable-plugin-autoload") != std::string::npos;
  if (finds_no_packages && !found.has_launcher && !loses_path.found_in(words))
    command.variables["PYTEST_PLUGINS"] = with_part(command.variables["PYTEST_PLUGINS"], ",", "grinder_cases");
}

// In a folder of this name, their frames count as a library's.
void add_node_plugins(const CaseRequest& request, SteeredCommand& command) {
  add_plugin_files(request, ".cjs", "node_modules", command);
  const std::string preload = Json(request.directory + "/node_modules/preload.cjs").dump();
  command.variables["NODE_OPTIONS"] = with_part(command.variables["NODE_OPTIONS"], " ", "--require " + preload);
}

void read_journal(std::string_view journal, ObservedCases& cases) {
  std::unordered_map<std::string, size_t> open;
  std::unordered_map<std::string, size_t> failed;
  while (!journal.empty()) {
    // A line's writer may not have lived to end it.
    const Json entry = Json::parse_or_null(take_line(journal));
    const std::string& event = entry["event"].text();
    const std::string& suite = entry["class"].text();
    const std::string& name = entry["name"].text();
    if (event == "shuffled") cases.was_shuffled = true;
    if (event == "complete") cases.is_complete = true;
    if (event == "needs_all_files") cases.needs_all_files = true;
    if (event == "listed") {
      cases.listed.push_back(
          {qualified_name(case_name(suite), case_name(name)), entry["id"].text(), entry["file"].text()});
    }
    const std::optional<CaseResult> result = result_named(event);
    if (!result && event != "started" && event != "abandoned") continue;
    const auto [test, is_new] = open.try_emplace(join({entry["file"].text(), suite, name}, "\n"));
    // A case and its retries are one record, which is the last.
    if (const auto earlier = failed.find(test->first); earlier != failed.end() && entry["is_retry"].flag())
      cases.forget(earlier->second);
    if (is_new) test->second = cases.start(suite, name);
    if (event == "started") continue;
    result ? cases.end(test->second, *result, entry["detail"].text()) : cases.forget(test->second);
    if (result == CaseResult::failed) failed[test->first] = test->second;
    open.erase(test);
  }
  cases.tidy();
}

}  // namespace grinder
