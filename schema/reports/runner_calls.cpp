#include "schema/reports/runner_calls.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "schema/base/error.hpp"
#include "schema/model/placeholders.hpp"

namespace grinder {
namespace {

constexpr std::string_view case_placeholder = "{{case}}";

std::string_view program_name(std::string_view word) {
  return word.substr(word.rfind('/') + 1);
}

// These run what follows them, in the same file system and with the same environment.
bool is_plain_wrapper(std::string_view program) {
  return program.starts_with("python") || program.starts_with("pypy") ||
         is_any_of(program,
                   {"env",      "exec", "time", "timeout", "nice", "taskset", "stdbuf", "setsid", "xvfb-run", "node",
                    "npx",      "pnpm", "yarn", "poetry",  "uv",   "pipenv",  "pdm",    "hatch",  "coverage", "bundle",
                    "valgrind", "if",   "then", "else",    "do",   "while",   "until",  "!",      "{"});
}

bool only_mentions_its_arguments(std::string_view program) {
  return is_any_of(program,
                   {"echo",  "printf", "cd",   "rm",    "mkdir",   "cp",   "mv", "ln",     "ls",  "cat", "grep",
                    "touch", "pip",    "pip3", "which", "command", "test", "[",  "export", "for", "git", "cmake"});
}

struct RunnerProgram {
  std::string_view program;
  RunnerKind kind;
  std::string_view name;
  std::string_view subcommand;
};

constexpr std::array runner_programs = std::to_array<RunnerProgram>({
    {"pytest", RunnerKind::pytest, "pytest"},
    {"pytest-3", RunnerKind::pytest, "pytest"},
    {"py.test", RunnerKind::pytest, "pytest"},
    {"-mpytest", RunnerKind::pytest, "pytest"},
    {"jest", RunnerKind::jest, "jest"},
    {"jest.js", RunnerKind::jest, "jest"},
    {"vitest", RunnerKind::vitest, "vitest"},
    {"vitest.mjs", RunnerKind::vitest, "vitest"},
    {"mocha", RunnerKind::mocha, "mocha"},
    {"mocha.js", RunnerKind::mocha, "mocha"},
    {"_mocha", RunnerKind::mocha, "mocha"},
    {"ctest", RunnerKind::ctest, "ctest"},
    {"go", RunnerKind::go_test, "go test", "test"},
    {"cargo", RunnerKind::cargo_test, "cargo test", "test"},
    {"mvn", RunnerKind::maven, "Maven"},
    {"mvnw", RunnerKind::maven, "Maven"},
    {"gradle", RunnerKind::gradle, "Gradle"},
    {"gradlew", RunnerKind::gradle, "Gradle"},
    {"jtreg", RunnerKind::jtreg, "jtreg"},
    {"jtreg.jar", RunnerKind::jtreg, "jtreg"},
    {"cargo", RunnerKind::other, "nextest", "nextest"},
    {"dotnet", RunnerKind::other, "dotnet test", "test"},
    {"bazel", RunnerKind::other, "Bazel", "test"},
    {"unittest", RunnerKind::other, "unittest"},
    {"gotestsum", RunnerKind::other, "gotestsum"},
    {"ginkgo", RunnerKind::other, "Ginkgo"},
    {"rspec", RunnerKind::other, "rspec"},
    {"phpunit", RunnerKind::other, "PHPUnit"},
    {"prove", RunnerKind::other, "prove"},
    {"bats", RunnerKind::other, "bats"},
    {"lit", RunnerKind::other, "lit"},
});

// The runner whose program is the word at this place.
std::optional<RunnerCall> call_at(const ShellCommand& command, size_t at) {
  const std::vector<ShellWord>& words = command.words;
  const std::string_view program = program_name(words[at].text);
  const auto is_followed_by = [&](auto fits) {
    return std::any_of(words.begin() + std::ssize(std::span(words).first(at + 1)), words.end(),
                       [&](const ShellWord& word) { return fits(std::string_view(word.text)); });
  };
  for (const RunnerProgram& known : runner_programs) {
    if (known.program != program) continue;
    size_t next = at + 1;
    if (!known.subcommand.empty()) {
      // As in "cargo +nightly test".
      while (next < words.size() && (words[next].text.starts_with('+') || words[next].text.starts_with('-'))) ++next;
      if (next == words.size() || words[next++].text != known.subcommand) continue;
    }
    return RunnerCall{known.kind, std::string(known.name), command, next};
  }
  if (program == "node" && is_followed_by([](std::string_view word) { return word == "--test"; }))
    return RunnerCall{RunnerKind::node_test, "node:test", command, at + 1};
  if (is_any_of(program, {"make", "gmake"}) && is_followed_by([](std::string_view word) {
        return word.starts_with('_') && word.find('=') == std::string_view::npos;
      }))
    return RunnerCall{RunnerKind::tkg, "TKG", command, at + 1};
  return std::nullopt;
}

class CallFinder {
 public:
  explicit CallFinder(const std::function<bool(const std::string&)>& is_googletest) : is_googletest_(is_googletest) {}

  void read(const ShellCommand& command) {
    bool is_wrapped = false;
    bool is_behind_wrapper = false;
    for (size_t at = 0; at < command.words.size(); ++at) {
      const std::string& word = command.words[at].text;
      if (word.starts_with("--gtest_"))
        return add({RunnerKind::googletest, "GoogleTest", command, at}, is_behind_wrapper && at > 1);
      if (word.find('=') != std::string::npos) continue;
      if (auto call = call_at(command, at)) return add(std::move(*call), is_behind_wrapper);
      const std::string_view program = program_name(word);
      if (!is_wrapped && only_mentions_its_arguments(program)) return;
      if (is_any_of(program, {"make", "gmake", "just", "tox", "nox"})) {
        found.has_launcher = true;
        return;
      }
      if (is_any_of(program, {"npm", "npx", "yarn", "pnpm"})) found.has_node_launcher = true;
      if (program.ends_with(".sh") || (program.ends_with(".py") && program.find("test") != std::string_view::npos))
        found.has_launcher = true;
      if (is_googletest_ && !word.starts_with('-') && is_googletest_(word))
        return add({RunnerKind::googletest, "GoogleTest", command, at + 1}, is_behind_wrapper);
      if (!is_wrapped) is_behind_wrapper = !is_plain_wrapper(program);
      is_wrapped = true;
    }
  }

  RunnerCalls found;

 private:
  void add(RunnerCall call, bool is_behind_wrapper) {
    call.is_behind_wrapper = is_behind_wrapper;
    found.calls.push_back(std::move(call));
  }

  const std::function<bool(const std::string&)>& is_googletest_;
};

// The script of `sh -ec SCRIPT` is the first operand after the -c.
std::optional<size_t> script_in(const Strings& words) {
  bool in_shell = false;
  bool has_script = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (in_shell && word.starts_with('-')) {
      if (word.starts_with("--")) continue;
      has_script = has_script || word.find('c') != std::string::npos;
      if (word.ends_with('o')) ++at;
    } else if (has_script) {
      return at;
    } else {
      in_shell = is_posix_shell(program_name(word));
    }
  }
  return std::nullopt;
}

void check_case_placeholder(const Spec& spec, const Variant& variant) {
  const auto has_placeholder = [](const std::string& text) { return text.find(case_placeholder) != std::string::npos; };
  Strings words = variant.wrap;
  words.insert(words.end(), spec.command.begin(), spec.command.end());
  // A target may have a parameter of that name.
  if (std::none_of(words.begin(), words.end(), has_placeholder) || variant.parameters.contains("case")) return;
  if (spec.test_case.empty()) throw BadInput("command", "{{case}} needs a test case; add --case NAME");
  if (words.front().starts_with(case_placeholder) || spec.command.front().starts_with(case_placeholder))
    throw BadInput("command", "a case's name cannot be the program to run");
  const bool starts_word = std::any_of(words.begin(), words.end(),
                                       [](const std::string& word) { return word.starts_with(case_placeholder); });
  if (starts_word && starts_like_option(spec.test_case))
    throw BadInput("case", "it cannot start with " + spec.test_case.substr(0, 1) + ", or {{case}} would be an option");
}

bool can_shuffle(RunnerKind kind) {
  return takes_plugin(kind) || kind == RunnerKind::googletest || kind == RunnerKind::go_test;
}

void check_steerable(const RunnerCalls& found, const char* field, bool shuffles) {
  const std::string advice = shuffles ? "If it has an option for that, give it {{seed}} and leave out --shuffle"
                                      : "Put its selector in the command, with {{case}} or $GRINDER_CASE for the name";
  const auto refuse = [&](const RunnerCall& call, const std::string& rest) {
    throw BadInput(field, std::string("grinder cannot ") + (shuffles ? "shuffle" : "select") + " the cases of " +
                              call.name + rest);
  };
  for (const RunnerCall& call : found.calls) {
    if (shuffles ? !can_shuffle(call.kind) : call.kind == RunnerKind::other) refuse(call, ". " + advice);
    if (found.calls.size() > 1 && !takes_plugin(call.kind))
      refuse(call, " in a script that starts more than one test runner. Move the other steps to --setup");
  }
}

}  // namespace

RunnerCalls find_runner_calls(const Strings& command, const std::function<bool(const std::string&)>& is_googletest) {
  CallFinder finder(is_googletest);
  if (const auto script = script_in(command)) {
    const auto commands = shell_commands(command[*script]);
    finder.found = {.script = script, .is_one_command = commands && commands->size() == 1, .has_launcher = !commands};
    for (const ShellCommand& one : commands.value_or(std::vector<ShellCommand>())) finder.read(one);
  } else {
    ShellCommand whole;
    for (const std::string& word : command) whole.words.push_back({word});
    finder.read(whole);
  }
  return std::move(finder.found);
}

bool selects_its_own_case(const Spec& spec, const Variant& variant) {
  const auto names_case = [](const std::string& text) {
    return text.find(case_placeholder) != std::string::npos || text.find("GRINDER_CASE") != std::string::npos;
  };
  return std::any_of(spec.command.begin(), spec.command.end(), names_case) ||
         std::any_of(variant.wrap.begin(), variant.wrap.end(), names_case) ||
         std::any_of(variant.env.begin(), variant.env.end(),
                     [&](const auto& variable) { return names_case(variable.second); });
}

void check_case_options(const Spec& spec) {
  for (const Variant& variant : spec.variants) {
    check_case_placeholder(spec, variant);
    const bool is_preceded = spec.search.over_cases || !variant.preceded_by.empty();
    if (!variant.shuffle && !variant.alone && !is_preceded) continue;
    const RunnerCalls found = find_runner_calls(spec.command);
    if (variant.shuffle) check_steerable(found, "shuffle", true);
    if (!variant.alone && !is_preceded) continue;
    const char* field = variant.alone ? "alone" : spec.search.over_cases ? "case" : "preceded_by";
    if (!selects_its_own_case(spec, variant)) check_steerable(found, field, false);
  }
}

}  // namespace grinder
