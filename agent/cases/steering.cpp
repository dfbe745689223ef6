#include "agent/cases/steering.hpp"

#include <algorithm>
#include <unordered_map>

namespace grinder {
namespace {

// A word that is new to a script reaches it through a variable, so no name is ever read as shell text.
void put_into_script(const RunnerCall& call, const std::vector<ShellWord>& arguments, std::string& script,
                     std::map<std::string, std::string>& variables) {
  std::string text;
  size_t added = 0;
  for (const ShellWord& word : arguments) {
    const std::string variable = word.source.empty() ? "GRINDER_ARGUMENT_" + std::to_string(++added) : "";
    if (!variable.empty()) variables[variable] = word.text;
    text += variable.empty() ? " " + word.source : " \"$" + variable + "\"";
  }
  const size_t start = call.command.words.at(call.first_argument - 1).script_end;
  script.replace(start, call.command.words.back().script_end - start, text);
}

}  // namespace

const Driver* driver_of(const RunnerCalls& found) {
  return found.calls.size() == 1 && found.calls[0].first_argument > 0 ? driver_for(found.calls[0].kind) : nullptr;
}

OutputRestorer steer_arguments(const CaseRequest& request, const RunnerCalls& found, SteeredCommand& command) {
  const Driver* driver = driver_of(found);
  if (driver == nullptr) return nullptr;
  const RunnerCall& call = found.calls.front();
  // Unasked, nothing is changed that a wrapper might not pass on, or that another program would read.
  const bool is_unasked = !request.changes_run() && !request.judges_case;
  if (is_unasked && (call.is_behind_wrapper || call.command.is_redirected)) return nullptr;
  const auto first = call.command.words.begin() + static_cast<ptrdiff_t>(call.first_argument);
  Steering steering{RunnerArguments({first, call.command.words.end()}), std::move(command.variables)};
  driver->steer(request, steering);
  command.variables = std::move(steering.variables);
  command.files.merge(steering.files);
  if (found.script) {
    put_into_script(call, steering.arguments.words, command.words[*found.script], command.variables);
  } else {
    command.words.resize(call.first_argument);
    for (ShellWord& word : steering.arguments.words) command.words.push_back(std::move(word.text));
  }
  return std::move(steering.restore_output);
}

CaseSelection select_cases(const Strings& typed, std::span<const ListedCase> listed, const Driver* driver) {
  std::vector<std::string_view> names;
  std::unordered_multimap<std::string_view, const ListedCase*> by_name;
  for (const ListedCase& test : listed) {
    names.push_back(test.name);
    by_name.emplace(test.name, &test);
  }
  const bool derives = driver != nullptr && driver->case_from_name != nullptr;
  CaseSelection selection;
  for (const std::string& name : typed) {
    if (auto derived = derives && !by_name.contains(name) ? driver->case_from_name(name, listed) : std::nullopt) {
      selection.cases.push_back(std::move(*derived));
      continue;
    }
    const CaseMatch match = by_name.contains(name) ? CaseMatch{name} : match_case(name, names);
    if (!match.name) return {{}, why_no_case(name, match), &name == &typed.back() && !match.is_ambiguous};
    // Cases with the same name are one case.
    const auto [first, last] = by_name.equal_range(*match.name);
    for (auto test = first; test != last; ++test) selection.cases.push_back(*test->second);
  }
  return selection;
}

}  // namespace grinder
