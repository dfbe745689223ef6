#include "agent/tools/instruments.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "agent/tools/tools.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr size_t max_text_bytes = 512 << 10;
constexpr size_t max_finding_bytes = 32 << 10;
constexpr std::string_view text_was_cut = "\n[the tools' remaining output is left out]\n";

}  // namespace

std::string ProcessFile::read(size_t limit) const {
  const Fd fd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  return read_up_to(fd, limit);
}

std::vector<ProcessFile> EndedRun::files(std::string_view prefix) const {
  std::vector<ProcessFile> found;
  for (const std::string& name : file_names) {
    if (!name.starts_with(prefix)) continue;
    const auto parts = split(std::string_view(name).substr(prefix.size()), '.');
    if (parts.size() < 2 || parts.size() > 3 || !parts[0].empty()) continue;
    const auto pid = to_integer(parts[1]);
    const auto number = parts.size() == 3 ? to_integer(parts[2]) : 0;
    if (pid && number) found.push_back({*pid, *number, directory + "/" + name});
  }
  std::sort(found.begin(), found.end(),
            [](const auto& a, const auto& b) { return std::tie(a.pid, a.number) < std::tie(b.pid, b.number); });
  return found;
}

void add_text(ToolResults& results, std::string_view text) {
  constexpr size_t room = max_text_bytes - text_was_cut.size();
  if (trimmed(text).empty() || results.text.size() > room) return;
  results.text += text.substr(0, max_text_bytes);
  if (!text.ends_with('\n')) results.text += '\n';
  if (results.text.size() <= room) return;
  results.text.resize(room);
  results.text += text_was_cut;
}

void add_finding(ToolResults& results, std::string_view text) {
  if (results.finding.empty()) results.finding = text.substr(0, max_finding_bytes);
}

void add_error(ToolResults& results, std::string_view summary, std::string_view quoted_line) {
  if (!results.error.empty()) return;
  results.error = summary;
  if (!quoted_line.empty()) results.error += ": " + shortened(printable(trimmed(quoted_line)), 300);
}

void instrument(Launch& launch, const Instruments& instruments, const std::string& directory) {
  add_sanitizer_options(launch, directory);
  add_coverage_paths(launch, directory);
  if (!instruments.jit.empty() && !launch.jit_placed) pass_jit_flags(launch, instruments.jit);
  if (!instruments.tool.empty()) put_under_valgrind(launch, instruments, directory);
}

ToolResults read_tool_results(const Instruments& instruments, const Launch& launch, const std::string& directory,
                              std::string_view log, std::optional<int> exit_code, bool killed) {
  const EndedRun run{directory, list_directory(directory), log, exit_code, killed};
  ToolResults results;
  read_sanitizers(run, results);
  // What Valgrind saw of a sanitizer giving up says nothing about the test.
  if (!instruments.tool.empty() && results.error.empty()) read_valgrind(instruments, run, results);
  if (!instruments.jit.empty()) read_jvm_output(instruments, launch, log, results);
  // Trouble in one process must not hide what was found in another.
  if (!results.finding.empty()) results.error.clear();
  if (!results.error.empty()) {
    results.profile.reset();
    results.warnings.clear();
  }
  return results;
}

}  // namespace grinder
