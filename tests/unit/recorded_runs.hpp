#pragma once

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "schema/reports/log_lines.hpp"
#include "tests/unit/support.hpp"

namespace grinder::test {

// An exit code, or minus a signal, from "1" or "SIGABRT".
inline int status_named(std::string_view name) {
  static const std::map<std::string_view, int> signals = {
      {"SIGABRT", SIGABRT}, {"SIGSEGV", SIGSEGV}, {"SIGFPE", SIGFPE}, {"SIGKILL", SIGKILL}};
  name = trimmed(name);
  return signals.contains(name) ? -signals.at(name) : std::stoi(std::string(name));
}

// One run in a file of tests/fixtures/runners, whose README gives the format.
struct RecordedRun {
  std::string file;
  std::map<std::string, std::string> fields;
  std::string log;

  std::string operator[](const std::string& name) const { return fields.contains(name) ? fields.at(name) : ""; }
  int status() const { return status_named(fields.at("exit")); }
  std::string name() const { return file + ": " + fields.at("run"); }
};

inline std::vector<RecordedRun> recorded_runs() {
  std::vector<RecordedRun> runs;
  for (const std::string& file : list_directory(fixture("runners"))) {
    const std::string text = file.ends_with(".txt") ? read_file(fixture("runners/" + file)) : "";
    for (std::string_view rest = std::string_view(text).substr(std::min(text.find("@@ run: "), text.size()));
         !rest.empty();) {
      const std::string_view line = take_line(rest);
      if (line.starts_with("@@ run: ")) runs.push_back({file});
      const size_t colon = line.find(": ");
      if (line.starts_with("@@ ")) {
        runs.back().fields[std::string(line.substr(3, colon - 3))] = line.substr(colon + 2);
      } else {
        runs.back().log.append(line).push_back('\n');
      }
    }
  }
  return runs;
}

}  // namespace grinder::test
