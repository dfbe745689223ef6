#include "agent/runner/slot.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "agent/process/test_user.hpp"
#include "agent/runner/attempt.hpp"
#include "agent/runner/globs.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/log.hpp"
#include "schema/model/result_limits.hpp"

namespace grinder {

Slot::Slot(const AgentContext& agent, int number)
    : agent_(agent),
      number_(number),
      directory_(fmt::format("{}/slots/{:03}", agent.work_directory, number)),
      out_{directory_ + "/out"},
      tmp_{directory_ + "/tmp"},
      cwd_{directory_ + "/cwd"},
      tools_{directory_ + "/tools"},
      own_{directory_ + "/own"} {}

// A directory that the test removed, replaced or locked counts as used, and so is made again.
bool Slot::PrivateDirectory::has_files() {
  if (known_empty) return false;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || status.st_mode != (S_IFDIR | 0700)) return true;
  const int64_t changed = change_time(status);
  known_empty = changed == empty_as_of;
  if (known_empty) return false;
  // Only a time that the file clock has left behind will show the next change. Some file systems count whole seconds.
  const bool is_past = changed + (status.st_ctim.tv_nsec == 0 ? 1'000'000'000 : 0) < file_clock_now();
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path.c_str()), closedir);
  int entries = 0;
  while (listing && entries <= 2 && readdir(listing.get()) != nullptr) ++entries;
  known_empty = entries == 2;
  if (known_empty && is_past) empty_as_of = changed;
  return !known_empty;
}

bool Slot::PrivateDirectory::make_empty() {
  if (!has_files()) return true;
  known_empty = remove_tree(path) && mkdir(path.c_str(), 0700) == 0;
  return known_empty;
}

void Slot::empty_directories() {
  for (PrivateDirectory* directory : directories()) {
    if (!directory->make_empty()) return start_afresh();
  }
}

// What cannot be removed, such as a mount or another user's files, is moved out of the way.
void Slot::start_afresh() {
  chmod(parent_of(directory_).c_str(), 0700);
  if (!remove_tree(directory_)) {
    const std::string aside = parent_of(directory_) + "/stuck-" + random_hex(4);
    rename_path(directory_, aside);
    log::warn("a run left files that cannot be removed; they are in " + aside);
  }
  for (PrivateDirectory* directory : directories()) {
    make_directories(directory->path);
    directory->known_empty = true;
  }
}

RunResult Slot::attempt(const Task& task, GrindContext& grind, const Interrupt& interrupt, const ReplayHooks* replay) {
  // A listing of cases, a run of them all, a run without coverage counters and one that finds where to pause may come
  // before the one that counts.
  constexpr int most_repeats = 4;
  decltype(RunResult::setup) setup;
  bool has_counters = false;
  for (int repeats = 0;; ++repeats) {
    Attempt attempt(*this, task, grind, interrupt, replay);
    RunResult result = attempt.run();
    if (result.setup) setup = std::move(result.setup);
    const bool needs_counters = attempt.lacked_counters() && !std::exchange(has_counters, true);
    if (repeats == most_repeats || (!needs_counters && !attempt.only_listed_cases() && !attempt.has_found_place())) {
      result.setup = std::move(setup);
      return result;
    }
    if (replay == nullptr) continue;
    replay->on_output(log_section(
        "note", attempt.only_listed_cases() ? "That was to learn the names of its test cases. It runs again.\n"
                : attempt.has_found_place()
                    ? "That was to learn where to pause. It runs again.\n"
                    : "It runs again, from the coverage counters that it would find in a shell.\n"));
  }
}

RunResult Slot::run(const Task& task, GrindContext& grind, const Interrupt& interrupt, const ReplayHooks* replay) {
  const FileRights rights(FileRights::tests);
  const Seconds began = steady_now();
  // While the slot was idle, a clean-up job may have removed its directories.
  if (began - last_used_ > 0.1) {
    for (PrivateDirectory* directory : directories()) directory->known_empty = false;
  }
  RunResult result;
  try {
    if (agent_.machine.targets_only && !task.grind->spec.as_saved)
      throw std::runtime_error(agent_.machine.name + " runs only saved targets");
    if (!ports_) ports_ = reserve_ports();
    if (!supervisor_) supervisor_.emplace(Supervisor::on_host_network());
    result = attempt(task, grind, interrupt, replay);
  } catch (const WorkLost& lost) {
    result = result_of(Outcome::cancelled, interrupt.raised() ? "cancelled" : lost.what());
  } catch (const std::exception& error) {
    result = interrupt.raised() ? result_of(Outcome::cancelled, "cancelled") : result_of(Outcome::error, error.what());
    supervisor_.reset();
  }
  if (supervisor_ && !supervisor_->usable()) supervisor_.reset();
  if (result.judgement.outcome != Outcome::pass) {
    for (PrivateDirectory* directory : directories()) directory->known_empty = false;
  }
  try {
    if (replay == nullptr) empty_directories();
  } catch (const std::runtime_error&) {
    // The next run meets the same fault, and reports it.
  }
  make_acceptable(result);
  last_used_ = steady_now();
  result.slot_seconds = last_used_ - began;
  return result;
}

}  // namespace grinder
