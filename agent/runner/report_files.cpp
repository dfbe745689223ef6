#include "agent/runner/report_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <system_error>
#include <tuple>

#include "agent/process/machine_lock.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

void read_one(const Fd& file, const std::string& name, bool named, Evidence& evidence) {
  if (size_of(file) > static_cast<int64_t>(max_report_bytes)) {
    evidence.report_problems.push_back(name + " is larger than the limit of 256 MiB");
  } else {
    evidence.reports.push_back({name, read_report(read_at(file, 0, max_report_bytes)), named});
  }
}

// Only for a directory that is the agent's own.
void unlock_folders(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
  // If this fails, the next search reports the folder.
  std::ignore = fchmodat(AT_FDCWD, path.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
  for (const std::string& name : try_list_directory(path).value_or(Strings())) unlock_folders(join({path, name}, "/"));
}

}  // namespace

ReportFiles::ReportFiles(const Spec& spec, const Variant& variant, const RunPlace& place, std::string directory,
                         const std::string& scratch, const Interrupt& interrupt)
    : directory_(std::move(directory)), out_(place.out) {
  std::set<std::string> contested;
  for (const std::string& pattern : spec.reports) {
    if (pattern == "-") {
      stdout_copy_ = open_file(scratch, O_RDWR | O_CREAT | O_TRUNC);
      unlink(scratch.c_str());
      continue;
    }
    const std::string expanded = with_run_values(pattern, place);
    patterns_.push_back({pattern, expanded});
    // Another agent or local command may use the same directory, and has slots and runs with the same numbers.
    if (expanded.starts_with('/') || variant.workspace.shared) {
      contested.insert(expanded.starts_with('/') ? expanded : directory_ + "/" + expanded);
    }
  }
  // Taken in order, so two runs cannot wait for each other.
  for (const std::string& path : contested) {
    locks_.emplace_back();
    while (!(locks_.back() = try_machine_lock("report-" + sha256_hex(path)))) interrupt.pause(0.003);
  }
  for (const Pattern& pattern : patterns_) before_.add(files_matching(directory_, pattern.expanded).paths);
}

OutputSink ReportFiles::stdout_sink() {
  if (!stdout_copy_) return nullptr;
  return [this](std::string_view bytes) {
    try {
      if (size_of(stdout_copy_) <= static_cast<int64_t>(max_report_bytes)) write_all(stdout_copy_.get(), bytes);
    } catch (const std::system_error& error) {
      stdout_problem_ = std::string("standard output could not be kept: ") + error.what();
    }
  };
}

void ReportFiles::read_into(Evidence& evidence, bool out_has_files) const {
  std::set<std::string> seen;
  const auto read_path = [&](const std::string& path, bool named) {
    try {
      if (!seen.insert(absolute_path(path)).second) return;
      read_one(open_file(path, O_RDONLY), base_name(path), named, evidence);
    } catch (const std::system_error& error) {
      evidence.report_problems.emplace_back(error.what());
    }
  };
  const auto paths_in = [&](FileMatches matches) {
    if (!matches.problem.empty())
      evidence.report_problems.push_back("a report may have been missed: " + matches.problem);
    return std::move(matches.paths);
  };
  if (!stdout_problem_.empty()) {
    evidence.report_problems.push_back(stdout_problem_);
  } else if (stdout_copy_) {
    read_one(stdout_copy_, "standard output", true, evidence);
  }
  for (const Pattern& pattern : patterns_) {
    Strings paths = paths_in(files_matching(directory_, pattern.expanded));
    const size_t stale = std::erase_if(paths, [&](const std::string& path) { return before_.is_unchanged(path); });
    if (paths.empty()) {
      evidence.report_problems.push_back("the run wrote no report at " + pattern.as_given +
                                         (stale > 0 ? "; what is there is from before it" : ""));
    }
    for (const std::string& path : paths) read_path(path, true);
  }
  if (!out_has_files) return;
  FileMatches in_out = files_matching(out_, "**");
  if (!in_out.problem.empty()) {
    unlock_folders(out_);
    in_out = files_matching(out_, "**");
  }
  for (const std::string& path : paths_in(std::move(in_out))) {
    if (lower_case(path).ends_with(".xml") || lower_case(path).ends_with(".tap")) read_path(path, false);
  }
}

}  // namespace grinder
