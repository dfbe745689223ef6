#include "agent/daemon/conditions.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr int64_t mebibyte = 1 << 20;

// The first number on the line that starts with `key`.
std::optional<int64_t> figure(std::string_view text, std::string_view key) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return to_integer(split(trimmed(line.substr(key.size())), ' ')[0]);
  }
  return std::nullopt;
}

// From the text of /proc/meminfo: less than 2% is available.
bool is_memory_short(std::string_view meminfo) {
  const std::optional<int64_t> available = figure(meminfo, "MemAvailable:");
  return available && *available < figure(meminfo, "MemTotal:").value_or(0) / 50;
}

}  // namespace

void WorkingConditions::look(Seconds now, bool thoroughly) {
  is_busy_ = !settings_.busy_file.empty() && path_exists(settings_.busy_file);
  if (is_busy_) busy_at_ = now;
  if (!thoroughly && now - looked_at_ < interval) return;
  looked_at_ = now;
  look_at_memory(now);
  look_at_disk(now);
}

// Linux counts its kills from 4.13 on. They include those for a control group's limit.
void WorkingConditions::look_at_memory(Seconds now) {
  const auto killed = figure(try_read_file("/proc/vmstat").value_or(""), "oom_kill ");
  const bool has_killed = killed_for_memory_ && killed > killed_for_memory_;
  killed_for_memory_ = killed;
  if (has_killed || is_memory_short(try_read_file("/proc/meminfo").value_or(""))) memory_short_at_ = now;
}

void WorkingConditions::look_at_disk(Seconds now) {
  struct statvfs disk{};
  if (statvfs(work_directory_.c_str(), &disk) != 0 || disk.f_blocks == 0) return;
  const int64_t available = free_bytes(work_directory_).value_or(INT64_MAX);
  disk_floor_ =
      settings_.min_free.value_or(std::min(100 * mebibyte, static_cast<int64_t>(disk.f_blocks * disk.f_frsize / 20)));
  is_disk_low_ = available < disk_floor_;
  if (available < mebibyte) disk_short_at_ = now;
}

Pause WorkingConditions::pause() const {
  if (is_disk_low_) {
    return {Pause::Kind::low_on_disk, fmt::format("low on disk: less than {} KiB is free in {}",
                                                  with_commas(disk_floor_ >> 10), work_directory_)};
  }
  return is_busy_ ? Pause{Pause::Kind::busy, "busy: " + settings_.busy_file + " exists"} : Pause();
}

int WorkingConditions::disturbances_since(Seconds start) const {
  return (busy_at_ >= start ? machine_busy : 0) | (memory_short_at_ >= start ? memory_short : 0) |
         (disk_short_at_ >= start ? disk_short : 0);
}

}  // namespace grinder
