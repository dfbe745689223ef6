// What a run's conditions did, once it has ended.
#include <fmt/core.h>

#include <algorithm>

#include "agent/chaos/run_chaos.hpp"

namespace grinder {
namespace {

constexpr size_t max_sites_remembered = 100'000;

// By obstacle.
constexpr std::array<std::string_view, chaos_obstacle_count> kinds_of_program = {
    "",
    "is statically linked",
    "is setuid",
    "is 32-bit or of another architecture",
    "does not use glibc",
    "runs under Valgrind",
    "is built with ThreadSanitizer or MemorySanitizer",
    "has an allocator of its own, such as a sanitizer's",
    "cannot read the agent's directory"};

std::string obstacles_text(uint32_t obstacles) {
  Strings kinds;
  for (size_t kind = 1; kind < kinds_of_program.size(); ++kind) {
    if ((obstacles >> kind & 1) != 0) kinds.emplace_back(kinds_of_program[kind]);
  }
  return kinds.empty() ? "did not load grinder's library" : join(kinds, ", or ");
}

}  // namespace

void RunChaos::note_obstacles(const chaos_progress& progress) {
  const uint32_t met = progress.obstacles | (own_obstacle_ == obstacle_none ? 0 : 1U << own_obstacle_);
  const uint32_t in_the_way = met & ~(1U << obstacle_allocator);
  if (progress.processes == 0 || (in_the_way != 0 && progress.programs == 0)) {
    no_way_in_ = "the test's program " + obstacles_text(in_the_way);
    give_up(conditions_named({"pauses", "heap", "short-io", "file-order", "clock"}), no_way_in_);
    return;
  }
  if (in_the_way != 0)
    warnings_.push_back("chaos acts in only some of the test's programs, since one " + obstacles_text(in_the_way));
  if (met != in_the_way && progress.heaps == 0)
    give_up(ConditionSet().set(ChaosCondition::heap), "the test's program " + obstacles_text(met & ~in_the_way));
}

std::vector<CallSite> RunChaos::named(const std::vector<chaos_stack>& stacks) {
  const Strings modules = stacks.empty() ? Strings() : plan_->modules();
  const auto frames_of = [](const chaos_stack& stack) {
    std::vector<std::pair<size_t, uint32_t>> frames;
    for (size_t at = 0; at < std::min<size_t>(stack.depth, chaos_frames); ++at)
      frames.emplace_back(stack.modules[at] % chaos_max_modules, stack.addresses[at]);
    return frames;
  };
  std::map<size_t, std::set<uint32_t>> wanted;
  for (const chaos_stack& stack : stacks) {
    for (const auto& [module, address] : frames_of(stack)) {
      if (address != 0) wanted[module].insert(address);
    }
  }
  std::map<size_t, std::map<uint32_t, std::vector<SourceFrame>>> known;
  for (const auto& [module, addresses] : wanted)
    known[module] = setting_.memory.symbolizer.frames_at(modules[module], addresses, setting_.run_tool);

  std::vector<CallSite> sites;
  for (const chaos_stack& stack : stacks) {
    CallSite site{pausable_calls()[stack.call % chaos_call_count], stack.after != 0, stack.in_worker != 0};
    for (const auto& [module, address] : frames_of(stack)) {
      // The start and the end of a program go by its name.
      const std::vector<SourceFrame> frames =
          address == 0 ? std::vector{SourceFrame{printable(base_name(modules[module]))}} : known[module][address];
      site.frames.insert(site.frames.end(), frames.begin(), frames.end());
    }
    sites.push_back(std::move(site));
  }
  return sites;
}

std::set<size_t> RunChaos::learn_sites() {
  std::vector<chaos_site> sites = plan_->sites();
  const std::lock_guard lock(setting_.memory.mutex);
  ChaosMemory::Sites& known = setting_.memory.sites[setting_.build];
  if (known.seen.size() > max_sites_remembered) known.seen.clear();
  std::vector<uint64_t> keys;
  std::vector<chaos_stack> stacks;
  for (const chaos_site& site : sites) {
    if (!known.seen.insert(site.key).second) continue;
    keys.push_back(site.key);
    stacks.push_back(site.stack);
  }
  const std::vector<CallSite> calls = named(stacks);
  for (size_t index = 0; index < calls.size(); ++index) {
    for (size_t place = 0; place < places_.size(); ++place) {
      if (!is_at(calls[index], places_[place])) continue;
      const bool is_exact = places_[place].lines_in && places_[place].lines_in == calls[index].own_frame().lines_in;
      if (is_exact || !known.matches.contains(keys[index])) known.matches[keys[index]] = {place, is_exact};
    }
  }
  std::map<uint64_t, size_t> unheeded = known.targets();
  for (const chaos_target& target : targets_) unheeded.erase(target.key);
  std::set<size_t> missed;
  for (const chaos_site& site : sites) {
    if (unheeded.contains(site.key)) missed.insert(unheeded.at(site.key));
  }
  return missed;
}

void RunChaos::check_places(Judgement& judgement) {
  std::set<size_t> paused_at;
  if (plan_) {
    const std::vector<chaos_target> targets = plan_->targets(targets_.size());
    for (size_t index = 0; index < targets.size(); ++index) {
      if (targets[index].visits > 0) paused_at.insert(places_of_targets_[index]);
    }
    const std::set<size_t> missed = learn_sites();
    has_found_new_place_ = !is_failure(judgement.outcome) &&
                           !std::includes(paused_at.begin(), paused_at.end(), missed.begin(), missed.end());
  }
  // Where pauses are drawn too, a run that missed the places has still been put to the test.
  const bool draws_pauses = conditions_named(setting_.variant.chaos)[ChaosCondition::pauses];
  if (judgement.outcome != Outcome::pass || !paused_at.empty() || (draws_pauses && no_way_in_.empty())) return;
  judgement.outcome = Outcome::empty;
  judgement.reason = shortened(no_way_in_.empty() ? "it never got to " + list_some(setting_.variant.pause_at, 3)
                                                  : "--pause-at could not act, since " + no_way_in_,
                               max_reason_bytes);
}

// Naming places is slow, and only those of a failure are of use.
void RunChaos::list_pauses(bool in_full) {
  const std::vector<chaos_pause> pauses = plan_->pauses();
  std::vector<chaos_stack> stacks;
  for (const chaos_pause& pause : pauses) {
    record_.stall = std::max(record_.stall, pause.microseconds / 1e6);
    stacks.push_back(pause.stack);
  }
  if (!in_full) return;
  std::vector<std::pair<CallSite, Seconds>> made;
  for (CallSite& site : named(stacks)) made.emplace_back(std::move(site), pauses[made.size()].microseconds / 1e6);
  record_.pauses = listed_pauses(made);
  record_.unlisted_pauses = std::max<int64_t>(0, plan_->progress().pause_count - std::ssize(pauses));
}

void RunChaos::conclude(RunResult& result) {
  const bool has_failed = is_failure(result.judgement.outcome);
  if (freezer_) {
    if (freezer_->was_refused())
      give_up(ConditionSet().set(ChaosCondition::freeze), "the agent may not stop the test's processes");
    record_.stall = freezer_->longest();
    note(ChaosCondition::freeze, freezer_->description());
  }
  if (plan_ || own_obstacle_ != obstacle_none) note_obstacles(plan_ ? plan_->progress() : chaos_progress{});
  if (plan_) list_pauses(has_failed);
  if (!places_.empty()) check_places(result.judgement);
  record_.taken = taken();
  for (const std::string& name : names_of(has_failed ? record_.unable : record_.drawn)) record_.settings.erase(name);
  result.judgement.warnings.insert(result.judgement.warnings.end(), warnings_.begin(), warnings_.end());
  result.chaos = record_;
}

}  // namespace grinder
