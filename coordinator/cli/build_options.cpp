#include "coordinator/cli/build_options.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "coordinator/builds/results.hpp"
#include "coordinator/io/command.hpp"
#include "coordinator/io/subprocess.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/reports/report.hpp"

namespace grinder {
namespace {

// Empty outside a repository, or without git.
std::string git_says(Strings arguments) {
  arguments.insert(arguments.begin(), "git");
  try {
    const CommandEnd end = run_command({.arguments = arguments, .time_limit = 10});
    return end.code == 0 ? std::string(trimmed(end.output)) : "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

// The remote's address may hold a token, so only its last word is used.
std::string project_by_git() {
  std::string place = git_says({"config", "--get", "remote.origin.url"});
  if (place.empty()) place = git_says({"rev-parse", "--show-toplevel"});
  place = place.substr(0, place.find('?'));
  while (place.ends_with('/')) place.pop_back();
  if (place.ends_with(".git")) place.resize(place.size() - 4);
  place = place.substr(place.find_last_of("/:") + 1);
  return place.substr(place.rfind('@') + 1);
}

Strings report_files_in(const std::string& directory) {
  Strings files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const std::string extension = lower_case(entry.path().extension().string());
    if (entry.is_regular_file() && (extension == ".xml" || extension == ".tap")) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

class ReportPacker {
 public:
  explicit ReportPacker(bool is_partial) : is_partial_(is_partial) {}

  void add(const std::string& path) {
    if (!is_directory(path)) return add_file(path, false);
    const Strings files = report_files_in(path);
    for (const std::string& file : files) add_file(file, true);
    if (files.empty()) add_missing(path, path + " has no .xml or .tap file");
  }

  Json reports = Json::array();

 private:
  void add_file(const std::string& path, bool was_found) {
    const bool is_stdin = path == "-";
    std::error_code unknown;
    const std::string real = std::filesystem::canonical(path, unknown);
    if (!seen_.insert(real.empty() ? path : real).second) return;
    SentReport report{is_stdin ? "stdin" : path};
    try {
      report.bytes = read_file(is_stdin ? "/dev/stdin" : path, room_ + 1);
    } catch (const std::system_error& error) {
      return add_missing(path, error.what());
    }
    if (report.bytes.size() > room_) throw BadInput("", "the limit for reports is 256 MiB; send them in several");
    // Build tools leave other XML beside their reports.
    if (was_found && read_report(report.bytes).flaw == Flaw::not_a_report) return;
    room_ -= report.bytes.size();
    reports.push(to_json(report));
  }

  void add_missing(const std::string& path, const std::string& problem) {
    if (!is_partial_) throw BadInput("", problem + ", so nothing was recorded");
    reports.push(to_json(SentReport{path}));
  }

  bool is_partial_;
  std::set<std::string> seen_;
  size_t room_ = max_report_bytes;
};

}  // namespace

CiJob current_ci_job() {
  return ci_job_from([](const char* name) { return std::string(trimmed(from_environment(name))); });
}

Json build_fields(const Invocation& invocation, const CiJob& job) {
  std::map<std::string, std::string> values;
  // What a CI system calls things must not get a build refused.
  for (const auto& [name, value] : job.fields) values[name] = name == "url" ? value : shortened(printable(value), 200);
  for (const char* name : {"project", "commit", "branch", "change", "build", "shard", "attempt", "url", "machine"}) {
    if (invocation.has(name)) values[name] = invocation.setting(name);
  }
  if (invocation.has("main-branch")) values["main_branch"] = invocation.setting("main-branch");
  if (values["project"].empty() && values["default_project"].empty()) values["default_project"] = project_by_git();
  if (values["commit"].empty()) values["commit"] = git_says({"rev-parse", "--verify", "--quiet", "HEAD"});
  if (values["branch"].empty() && !job.is_tag) values["branch"] = git_says({"symbolic-ref", "--short", "-q", "HEAD"});
  if (values["machine"].empty()) values["machine"] = own_host_name();

  Json fields = Json::object();
  for (const auto& [name, value] : values) {
    if (!value.empty())
      fields.set(name, name == "attempt" && to_integer(value) ? Json(to_integer(value)) : Json(value));
  }
  Strings labels = invocation.labels.empty() ? job.labels : Strings();
  labels.resize(std::min<size_t>(labels.size(), 50));
  for (const std::string& given : invocation.labels) {
    for (const std::string_view label : split(given, ',')) labels.emplace_back(label);
  }
  return fields.set("labels", labels);
}

Json reports_at(const Strings& paths, bool is_partial) {
  ReportPacker packer(is_partial);
  for (const std::string& path : paths) packer.add(path);
  return std::move(packer.reports);
}

}  // namespace grinder
