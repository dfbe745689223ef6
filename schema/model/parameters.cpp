#include "schema/model/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/base/error.hpp"
#include "schema/model/placeholders.hpp"

namespace grinder {
namespace {

void check_script(const std::string& field, const std::string& script, const Parameters& parameters) {
  expand(script, [&](std::string_view name) -> std::optional<std::string> {
    if (name == "case" && !parameters.contains("case"))
      throw BadInput(field, "a case's name is never pasted into shell text. Write \"$GRINDER_CASE\" for {{case}}");
    if (!parameters.contains(std::string(name))) return std::nullopt;
    throw BadInput(field,
                   fmt::format("a parameter is never pasted into shell text. Write \"${0}\" for {{{{{0}}}}}", name));
  });
}

// The script of `sh -ec SCRIPT`, wherever in the words that stands, is the first operand after the -c.
void check_words(const Strings& words, const Parameters& parameters) {
  bool in_shell = false;
  bool has_script = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (in_shell && (word.starts_with('-') || word.starts_with('+'))) {
      check_script("command", word, parameters);
      const bool is_short = !word.starts_with("--");
      has_script = has_script || (is_short && word.find('c') != std::string::npos);
      if (is_short ? word.ends_with('o') || word.ends_with('O') : is_any_of(word, {"--rcfile", "--init-file"})) ++at;
      continue;
    }
    if (std::exchange(has_script, false)) check_script("command", word, parameters);
    const std::string program = word.substr(word.rfind('/') + 1);
    in_shell = is_posix_shell(program) || is_any_of(program, {"csh", "tcsh", "fish"});
  }
}

}  // namespace

bool is_variable_name(std::string_view name) {
  const auto is_allowed = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  return !name.empty() && name.size() <= 200 && (name[0] < '0' || name[0] > '9') &&
         std::all_of(name.begin(), name.end(), is_allowed);
}

std::string problem_with_parameter(std::string_view name) {
  if (!is_variable_name(name)) return "a name has letters, digits and _, and does not start with a digit";
  const bool is_taken = name.starts_with("GRINDER_") || name == "TMPDIR" || is_among(name, own_placeholders);
  return is_taken ? "grinder sets this itself" : "";
}

Parameters parse_parameters(const Field& field) {
  Parameters parameters;
  for (const auto& [name, value] : field.members()) {
    if (const std::string problem = problem_with_parameter(name); !problem.empty()) value.refuse(problem);
    const Json& json = value.json();
    const bool is_literal = json.as<bool>() != nullptr || json.as<int64_t>() != nullptr || json.as<double>() != nullptr;
    parameters[name] = is_literal ? json.dump() : value ? value.text(max_parameter_bytes) : "";
  }
  return parameters;
}

std::string with_parameters(std::string_view text, const Parameters& parameters) {
  return expand(text, [&](std::string_view name) {
    const auto found = parameters.find(std::string(name));
    return found == parameters.end() ? std::nullopt : std::optional(found->second);
  });
}

void check_no_parameter_in_shell_text(const Json& fields, const Parameters& parameters) {
  for (const char* name : {"setup", "before", "after"}) check_script(name, fields[name].text(), parameters);
  Strings words;
  for (const char* name : {"wrap", "command"}) {
    for (const Json& word : fields[name].items()) words.push_back(word.text());
  }
  check_words(words, parameters);
}

}  // namespace grinder
