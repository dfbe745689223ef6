#include "agent/chaos/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "agent/preload/plan.h"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// A shorter pause that was enough once may not be on a busier machine.
constexpr Seconds least_suggested_pause = 0.01;

bool is_named(const SourceFrame& frame, const std::string& where) {
  return frame.function == where || frame.function.ends_with("::" + where) ||
         (!frame.file.empty() && fmt::format("{}:{}", frame.file, frame.line) == base_name(where));
}

}  // namespace

SourceFrame CallSite::own_frame() const {
  static const Pattern primitive{R"((?i)lock|mutex|monitor|cond|wait|park|sem_|semaphore|notify|futex)"};
  auto own = std::find_if(frames.begin(), frames.end(), [](const auto& frame) { return !frame.is_library; });
  if (own == frames.end())
    own = std::find_if(frames.begin(), frames.end(),
                       [](const auto& frame) { return !primitive.found_in(frame.function); });
  return own != frames.end() ? *own : frames.empty() ? SourceFrame{"?"} : frames[0];
}

const Strings& pausable_calls() {
#define NAME_OF(call) #call,
  static const Strings names = {CHAOS_CALLS(NAME_OF)};
#undef NAME_OF
  return names;
}

bool is_at(const CallSite& site, const PausePlace& place) {
  if (place.after.value_or(site.after) != site.after || place.in_worker.value_or(site.in_worker) != site.in_worker)
    return false;
  if (!place.call.empty()) return place.call == site.call && is_named(site.own_frame(), place.where);
  return std::any_of(site.frames.begin(), site.frames.end(),
                     [&](const SourceFrame& frame) { return is_named(frame, place.where); });
}

std::vector<ListedPause> listed_pauses(const std::vector<std::pair<CallSite, Seconds>>& pauses) {
  std::vector<ListedPause> listed;
  std::map<std::pair<std::string, int64_t>, size_t> indexes;
  for (const auto& [site, length] : pauses) {
    const SourceFrame frame = site.own_frame();
    PausePlace place{site.after, site.call, frame.function, site.in_worker, std::nullopt, frame.lines_in};
    const auto [entry, is_new] = indexes.try_emplace({text_of_place(place), frame.line}, listed.size());
    if (is_new) listed.push_back({site.call, site.after, frame.function, frame.file, frame.line});
    ListedPause& pause = listed[entry->second];
    ++pause.count;
    pause.longest = std::max(pause.longest, length);
    place.length = std::clamp(std::ceil(pause.longest * 1000) / 1000, least_suggested_pause, 60.0);
    pause.place = text_of_place(place);
  }
  return listed;
}

}  // namespace grinder
