#include <algorithm>
#include <cctype>

#include "agent/tools/jvm_options.hpp"
#include "agent/tools/tools.hpp"
#include "schema/base/files.hpp"
#include "schema/reports/pattern.hpp"

// Whether a JVM took the flags that it was given.
namespace grinder {
namespace {

bool is_java(const std::string& word) {
  return base_name(word) == "java";
}

// The command with any scripts in it taken apart, roughly.
Strings all_words(const Strings& arguments) {
  Strings words;
  for (const std::string& argument : arguments) {
    const Strings parts = argument.starts_with('-') ? Strings{argument} : split_options(argument);
    words.insert(words.end(), parts.begin(), parts.end());
  }
  return words;
}

// What follows `java` up to the main class or jar. Later words belong to the program.
Strings java_options(const Strings& words) {
  static const Pattern takes_value{
      R"(^(?:-cp|-classpath|-p|--(?:class-path|[\w-]*module-path|add-\w+|limit-modules|patch-module|source))$)"};
  Strings options;
  bool inside = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (!inside) {
      inside = is_java(word);
    } else if (takes_value.found_in(word)) {
      ++i;
    } else if (word.starts_with('-') || word.starts_with('@')) {
      options.push_back(word);
    } else {
      inside = false;
    }
  }
  return options;
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

// A test may start a JVM with a bad flag on purpose, so a complaint counts only if it is about one of ours.
bool names_flag(std::string_view line, std::string_view flag) {
  static const Pattern parts{R"(^(?:-XX:[+-]?)?([^=]+)(=.*)?)"};
  if (is_xjit(flag) && (line.starts_with("<JIT") || line.find("-Xjit") != std::string_view::npos)) return true;
  if (line.starts_with("Multiple garbage collectors")) return flag.ends_with("GC");
  const Match match = parts.first_in(flag);
  if (!match) return false;
  if (match[1] == "CompileCommand") return line.find("Line: '" + match.text(2).erase(0, 1)) != std::string_view::npos;
  const size_t at = line.find(match[1]);
  if (at == std::string_view::npos || (at > 0 && is_word_character(line[at - 1]))) return false;
  std::string_view rest = line.substr(at + match[1].size());
  if (rest.starts_with('=') && !rest.starts_with(match[2])) return false;
  if (rest.starts_with('=')) rest.remove_prefix(match[2].size());
  return rest.empty() || !is_word_character(rest[0]);
}

// The first match of `pattern` whose text names one of the flags.
std::string_view complaint_about(const Strings& flags, const Pattern& pattern, std::string_view log) {
  while (const Match match = pattern.first_in(log)) {
    const std::string_view line = match[1].empty() ? match[2] : match[1];
    if (std::any_of(flags.begin(), flags.end(), [&](const auto& flag) { return names_flag(line, flag); })) return line;
    log = match.after;
  }
  return {};
}

// The JVM echoes the variable as it found it, and a script on the way may have replaced it.
bool picked_up(const Strings& flags, std::string_view log) {
  static const Pattern echo{R"(Picked up (?:JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|_JAVA_OPTIONS): (.*))"};
  while (const Match match = echo.first_in(log)) {
    const Strings taken = split_options(match[1]);
    const auto is_taken = [&taken](const std::string& flag) {
      return std::any_of(taken.begin(), taken.end(), [&flag](const std::string& option) {
        return option == flag || (is_xjit(flag) && is_xjit(option) && option.ends_with(flag.substr(5).erase(0, 1)));
      });
    };
    if (std::all_of(flags.begin(), flags.end(), is_taken)) return true;
    log = match.after;
  }
  return false;
}

// TKG prints the options that it gives to each target's JVM.
bool given_through_tkg(const Strings& flags, std::string_view log) {
  static const Pattern echo{R"(^JVM_OPTIONS: (.*))"};
  const Match options = echo.first_in(log);
  return options && std::all_of(flags.begin(), flags.end(), [&options](const std::string& flag) {
           return options[1].find(flag) != std::string_view::npos;
         });
}

// The JDK that the command names, or that TKG, JAVA_HOME or PATH leads to, has OpenJ9's library.
bool finds_openj9(const Strings& words, const Launch& launch) {
  const auto variable = [&launch](const char* name) {
    const auto found = launch.environment.find(name);
    return found == launch.environment.end() ? "" : found->second;
  };
  Strings programs;
  std::copy_if(words.begin(), words.end(), std::back_inserter(programs),
               [](const auto& word) { return is_java(word) && word.starts_with('/'); });
  for (const char* name : {"TEST_JDK_HOME", "JAVA_HOME"}) programs.push_back(variable(name) + "/bin/java");
  const std::string path = variable("PATH");
  for (const std::string_view folder : split(path, ':')) programs.push_back(std::string(folder) + "/java");
  const auto program = std::find_if(programs.begin(), programs.end(),
                                    [](const auto& name) { return name != "/bin/java" && path_exists(name); });
  if (program == programs.end()) return false;
  const std::string home = parent_of(parent_of(absolute_path(*program)));
  Strings libraries{home + "/lib"};
  // Java 8 has a folder for the processor.
  for (const std::string& lib : {home + "/lib/", home + "/jre/lib/"}) {
    for (const std::string& name : try_list_directory(lib).value_or(Strings())) libraries.push_back(lib + name);
  }
  return std::any_of(libraries.begin(), libraries.end(),
                     [](const std::string& folder) { return is_directory(folder + "/j9vm"); });
}

// OpenJ9 takes the variable without a word.
bool taken_silently(const Instruments& instruments, const Launch& launch, const Strings& words, std::string_view log) {
  static const Pattern echo{R"(Picked up JAVA_TOOL_OPTIONS)"};
  return !echo.found_in(log) && (instruments.for_openj9 || finds_openj9(words, launch));
}

bool reached_a_jvm(const Instruments& instruments, const Strings& flags, const Launch& launch, std::string_view log) {
  const Strings words = all_words(launch.arguments);
  static const Pattern jtreg_summary{R"(^Test results: (?:passed|failed|error|no tests|skipped|did not))"};
  static const Pattern jtreg_passes_on{R"(^-(?:(?:vm|java)options?:|e:JAVA_TOOL_OPTIONS|X))"};
  const auto given_to_jtreg = [&words](const std::string& flag) {
    return std::any_of(words.begin(), words.end(), [&flag](const std::string& word) {
      return jtreg_passes_on.found_in(word) && word.find(flag) != std::string::npos;
    });
  };
  if (given_through_tkg(flags, log)) return true;
  // jtreg's own JVM picks up the variable, and then keeps it from the tests.
  if (jtreg_summary.found_in(log)) return std::all_of(flags.begin(), flags.end(), given_to_jtreg);
  if (find_jtreg(words) != words.end()) return std::all_of(flags.begin(), flags.end(), given_to_jtreg);
  const Strings options = java_options(words);
  const auto given_to_java = [&options](const std::string& flag) {
    return std::find(options.begin(), options.end(), flag) != options.end();
  };
  return std::all_of(flags.begin(), flags.end(), given_to_java) || picked_up(flags, log) ||
         taken_silently(instruments, launch, words, log);
}

// The values of an -Xjit's parameters, by name.
std::map<std::string, std::string> xjit_parameters(std::string_view word) {
  std::map<std::string, std::string> parameters;
  const size_t start = word.find("-Xjit:");
  if (start == std::string_view::npos) return parameters;
  for (const std::string_view parameter : split(word.substr(start + 6), ','))
    parameters[std::string(parameter.substr(0, parameter.find('=')))] = parameter;
  return parameters;
}

// Whether another -Xjit undoes a part of ours: by setting the same parameter, or because merging is turned off.
bool has_rival_xjit(const Strings& flags, const Launch& launch) {
  const auto ours = std::find_if(flags.begin(), flags.end(), is_xjit);
  if (ours == flags.end()) return false;
  Strings words = all_words(launch.arguments);
  for (const char* name : {"OPENJ9_JAVA_OPTIONS", "IBM_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}) {
    const auto variable = launch.environment.find(name);
    for (std::string& word : split_options(variable == launch.environment.end() ? "" : variable->second))
      words.push_back(std::move(word));
  }
  const auto turns_merging_off = [](const std::string& word) { return word.ends_with(no_merge_option); };
  const bool merges = std::none_of(words.begin(), words.end(), turns_merging_off);
  const auto own = xjit_parameters(*ours);
  for (const std::string& word : words) {
    if (word.find(*ours) != std::string::npos) continue;
    for (const auto& [name, setting] : xjit_parameters(word)) {
      if (!merges || (own.contains(name) && own.at(name) != setting)) return true;
    }
  }
  return false;
}

}  // namespace

void read_jvm_output(const Instruments& instruments, const Launch& launch, std::string_view log, ToolResults& results) {
  static const Pattern refusal{
      R"(^((?:Unrecognized (?:VM )?option|Improperly specified VM option|(?:Missing|Unexpected) \+/- setting)"
      R"(|Error: VM option|Invalid [\w ]+: -|\w+ \(\d+\) must be |JVMJ9VM007E |<JIT: (?:unrecognized|fatal)).*)"
      R"(|CompileCommand: An error occurred during parsing\n.*\n?Line: .*))"
      R"(|^Error occurred during initialization of VM\n(.*))"};
  static const Pattern ignored{R"((VM warning: Ignoring option .*|^JVMJ9VM007W .*))"};
  const Strings flags = with_one_xjit(instruments.jit);
  if (const std::string_view line = complaint_about(flags, refusal, log); !line.empty()) {
    return add_error(results, "the JVM refused a flag", line);
  }
  if (!reached_a_jvm(instruments, flags, launch, log)) {
    results.warnings.emplace_back(
        "There is no sign that the test's JVM took the JIT flags, so variants may not differ. "
        "Put {{jit}} where the command takes JVM options.");
  }
  if (!complaint_about(flags, ignored, log).empty()) {
    results.warnings.emplace_back("The JVM says that it ignores one of the JIT flags; a run's log names it.");
  }
  if (has_rival_xjit(flags, launch)) {
    results.warnings.emplace_back(
        "The command or its environment has an -Xjit of its own, which may override a part of the one given with "
        "--jit.");
  }
}

}  // namespace grinder
