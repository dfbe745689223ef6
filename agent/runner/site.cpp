#include "agent/runner/site.hpp"

#include <fmt/core.h>

#include "schema/base/bytes.hpp"

namespace grinder {

void CrashMemory::remember(const std::string& signature_without_backtrace, const Judgement& with_backtrace) {
  const std::lock_guard lock(mutex_);
  titles_[signature_without_backtrace][with_backtrace.signature] = with_backtrace.title;
  learnt_.notify_all();
}

bool CrashMemory::regroup(Judgement& without_backtrace) {
  std::unique_lock lock(mutex_);
  const auto& candidates = titles_[without_backtrace.signature];
  const auto patience = std::chrono::seconds(waited_in_vain_ ? 0 : 5);
  if (!learnt_.wait_for(lock, patience, [&] { return !candidates.empty(); })) waited_in_vain_ = true;
  if (candidates.size() != 1) return false;
  std::tie(without_backtrace.signature, without_backtrace.title) = *candidates.begin();
  return true;
}

void FileRefusals::remember(const std::string& signature, RunNumber run) {
  const std::lock_guard lock(mutex_);
  refused_from_[signature] = run;
}

bool FileRefusals::covers(const std::string& signature, RunNumber run) {
  const std::lock_guard lock(mutex_);
  return refused_from_.contains(signature) && run >= refused_from_.at(signature);
}

// The random part keeps this apart from an earlier directory of the same grind that is still being removed.
GrindSite::GrindSite(const Site& site, GrindKey key, const Spec& spec)
    : patterns(spec.fail_on, spec.require),
      workspaces(fmt::format("{}/grinds/{:06x}{}", site.work_directory, key & 0xffffff, random_hex(3)), spec, site.machine, site.cache) {}

}  // namespace grinder
