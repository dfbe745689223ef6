#pragma once

#include <optional>
#include <string>

#include "schema/base/clock.hpp"
#include "schema/model/messages.hpp"

namespace grinder {

struct ConditionSettings {
  std::string busy_file;
  std::optional<int64_t> min_free;  // By default 100 MiB, or a twentieth of a small file system.
};

// What else is going on on this machine: whether it is fit to start runs, and whether those that ran were disturbed.
class WorkingConditions {
 public:
  static constexpr Seconds interval = 0.25;

  WorkingConditions(ConditionSettings settings, std::string work_directory)
      : settings_(std::move(settings)), work_directory_(std::move(work_directory)) {}

  // Looks for the busy file, and once in each interval, or if `thoroughly`, at memory and disk.
  void look(Seconds now, bool thoroughly);
  Pause pause() const;
  // While it is, changes must be looked for even with nothing running.
  bool is_watchful() const { return !settings_.busy_file.empty() || is_disk_low_; }
  int disturbances_since(Seconds start) const;

 private:
  void look_at_memory(Seconds now);
  void look_at_disk(Seconds now);

  ConditionSettings settings_;
  std::string work_directory_;
  bool is_busy_ = false;
  bool is_disk_low_ = false;
  int64_t disk_floor_ = 0;
  std::optional<int64_t> killed_for_memory_;
  Seconds looked_at_ = -1;
  // When each was last seen.
  Seconds busy_at_ = -1;
  Seconds memory_short_at_ = -1;
  Seconds disk_short_at_ = -1;
};

}  // namespace grinder
