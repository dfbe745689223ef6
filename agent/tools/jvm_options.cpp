#include "agent/tools/jvm_options.hpp"

#include <algorithm>

#include "agent/tools/tools.hpp"
#include "schema/base/files.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr const char* options_variable = "JAVA_TOOL_OPTIONS";
constexpr std::string_view blanks = " \t\n\v\f\r";
// Unlike -vmoptions: it takes one flag, spaces and all, and leaves alone the JVM that compiles the test.
constexpr std::string_view jtreg_option = "-javaoption:";

std::string quoted_option(const std::string& flag) {
  if (split_options(flag) == Strings{flag}) return flag;
  std::string quoted = "\"";
  for (const char c : flag) quoted += c == '"' ? std::string_view(R"("'"'")") : std::string_view(&c, 1);
  return quoted + '"';
}

}  // namespace

bool is_xjit(std::string_view flag) {
  return flag == "-Xjit" || flag.starts_with("-Xjit:");
}

Strings split_options(std::string_view text) {
  Strings words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && blanks.find(c) != std::string_view::npos) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

// Where a wrapper's words end is unknown, so one that names
// jtreg counts only if jtreg's own arguments follow: `make jtreg` and `make -C jtreg test` are not jtreg.
Strings::const_iterator find_jtreg(const Strings& words) {
  static const Pattern program{R"(^(?:[^=]*/)?jtreg\d*$)"};
  static const Pattern wrapper{R"(^(?:env|nice|ionice|chrt|taskset|numactl|timeout|time|nohup)"
                               R"(|setsid|setarch|stdbuf|xvfb-run|sh|bash|valgrind)$)"};
  static const Pattern jtreg_argument{R"(^-(?:\w+:|(?:agentvm|othervm|samevm|automatic|v[1afpt]|verbose)$)|\.java\b)"};
  const auto is_jtreg_argument = [](const std::string& word) { return jtreg_argument.found_in(word); };
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string before = word == words.begin() ? "" : word[-1];
    if (*word == "com.sun.javatest.regtest.Main") return word;
    if (before == "-jar" && base_name(*word).starts_with("jtreg") && word->ends_with(".jar")) return word;
    if (!program.found_in(*word) || before == "-C" || before == "-c" || before == "-cp") continue;
    if (word == words.begin() || wrapper.found_in(base_name(words.front()))) return word;
    if (std::any_of(word + 1, words.end(), is_jtreg_argument)) return word;
  }
  return words.end();
}

Strings with_one_xjit(const Strings& given) {
  Strings flags;
  Strings parameters;
  auto xjits_left = std::count_if(given.begin(), given.end(), is_xjit);
  for (const std::string& flag : given) {
    if (!is_xjit(flag)) {
      flags.push_back(flag);
      continue;
    }
    constexpr size_t prefix = std::string_view("-Xjit:").size();
    if (flag.size() > prefix) parameters.push_back(flag.substr(prefix));
    if (--xjits_left == 0) flags.push_back(parameters.empty() ? "-Xjit" : "-Xjit:" + join(parameters, ","));
  }
  return flags;
}

Strings jit_flags(const Strings& given) {
  Strings flags = with_one_xjit(given);
  const auto says_whether = [](const std::string& flag) { return flag == merge_option || flag == no_merge_option; };
  if (std::any_of(flags.begin(), flags.end(), is_xjit) && std::none_of(flags.begin(), flags.end(), says_whether))
    flags.emplace_back(merge_option);
  return flags;
}

bool is_openj9_flag(const std::string& flag) {
  static const Pattern own{
      R"(\A-X(?:(?:no)?(?:jit|aot|compressedrefs)|gcpolicy|gc:|shareclasses|quickstart|dump|trace|tune:))"};
  return own.found_in(flag);
}

void pass_jit_flags(Launch& launch, const Strings& flags) {
  Strings& arguments = launch.arguments;
  if (const auto jtreg = find_jtreg(arguments); jtreg != arguments.end()) {
    Strings options = jit_flags(flags);
    for (std::string& option : options) option.insert(0, jtreg_option);
    arguments.insert(jtreg + 1, options.begin(), options.end());
    return;
  }
  std::string& variable = launch.environment[options_variable];
  Strings options = split_options(variable);
  options.insert(options.end(), flags.begin(), flags.end());
  options = std::any_of(flags.begin(), flags.end(), is_xjit) ? jit_flags(options) : with_one_xjit(options);
  std::transform(options.begin(), options.end(), options.begin(), quoted_option);
  variable = join(options, " ");
}

}  // namespace grinder
