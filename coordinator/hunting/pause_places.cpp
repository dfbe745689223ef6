#include <algorithm>
#include <cmath>
#include <map>

#include "coordinator/hunting/hunt_sentences.hpp"
#include "coordinator/hunting/stages.hpp"

namespace grinder {
namespace {

using Places = std::vector<ListedPause>;

constexpr double good_enough = 0.75;

Conditions pausing_at(Conditions conditions, const Places& places) {
  conditions.chaos.clear();
  conditions.pause_at.clear();
  for (const ListedPause& pause : places) conditions.pause_at.push_back(pause.place);
  return conditions;
}

// A place in every failing run is likely to matter, and more so if those runs paused at few others.
Places by_suspicion(const std::vector<FailingRun>& failing) {
  std::map<std::string, std::pair<double, ListedPause>> scored;
  for (const FailingRun& run : failing) {
    for (const ListedPause& pause : run.chaos.pauses) {
      PausePlace place = parse_pause_place(pause.place);
      place.length.reset();
      auto& [score, longest] = scored.try_emplace(text_of_place(place), 0.0, pause).first->second;
      score += 1 + 1 / static_cast<double>(run.chaos.pauses.size());
      if (pause.longest > longest.longest) longest = pause;
    }
  }
  std::vector<std::pair<double, ListedPause>> ranked;
  ranked.reserve(scored.size());
  for (const auto& [text, entry] : scored) ranked.push_back(entry);
  std::stable_sort(ranked.begin(), ranked.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  Places places;
  for (auto& [score, pause] : ranked) places.push_back(std::move(pause));
  return places;
}

struct Tried {
  Places places;
  double yield = 0;
};

// The best first. Among equals, a place with a line of source says more.
std::vector<Tried> try_each(Trail& trail, const std::string& question, const std::vector<Places>& sets, int64_t runs) {
  // Without a baseline of its own, the grind would get one.
  std::vector<Setting> settings;
  if (sets.size() > 1) settings.push_back({"no pause", pausing_at(trail.conditions, {})});
  const size_t first = settings.size();
  for (const Places& places : sets)
    settings.push_back({places.size() == 1 ? place_text(places[0]) : count_of(std::ssize(places), "place"),
                        pausing_at(trail.conditions, places)});
  const Answer answer = trail.ask(trail.step(question, settings, runs, 0.25));
  std::vector<Tried> tried;
  tried.reserve(sets.size());
  for (size_t index = 0; index < sets.size(); ++index) tried.push_back({sets[index], answer.yield(first + index)});
  const auto rank = [](const Tried& one) { return std::pair(one.yield, !one.places[0].file.empty()); };
  std::stable_sort(tried.begin(), tried.end(), [&](const Tried& a, const Tried& b) { return rank(a) > rank(b); });
  return tried;
}

Tried best_single_place(Trail& trail, const Places& ranked) {
  constexpr size_t most_tried = 42;
  Tried best;
  // The first few are much the likeliest, and each hang is costly.
  for (size_t start = 0, size = 6; start < std::min(ranked.size(), most_tried) && best.yield < good_enough;
       start += size, size *= 2) {
    if (!trail.affords(static_cast<int64_t>(2 * size), 0.25, "narrow the pauses to their place")) break;
    std::vector<Places> singles;
    for (size_t index = start; index < std::min(start + size, ranked.size()); ++index)
      singles.push_back({ranked[index]});
    const std::vector<Tried> tried = try_each(trail, "Is a pause at one place enough?", singles, 3);
    std::vector<Places> finalists;
    for (const Tried& one : tried) {
      if (one.yield > 0 && finalists.size() < 3) finalists.push_back(one.places);
    }
    if (finalists.empty()) continue;
    const Tried winner =
        tried[0].yield == 1 ? tried[0] : try_each(trail, "Which of those places does it best?", finalists, 8).at(0);
    if (winner.yield > best.yield) best = winner;
  }
  return best;
}

std::vector<Places> without_each_part(const Places& places, size_t parts) {
  std::vector<Places> sets(parts);
  for (size_t part = 0; part < parts; ++part) {
    for (size_t index = 0; index < places.size(); ++index) {
      if (index * parts / places.size() != part) sets[part].push_back(places[index]);
    }
  }
  return sets;
}

// Some failures need two threads held, each at its own place.
Tried best_set_of_places(Trail& trail, const std::vector<FailingRun>& failing) {
  constexpr size_t most_places = 32;
  constexpr int most_turns = 10;
  std::vector<Places> whole;
  for (const FailingRun& run : failing) {
    if (run.chaos.pauses.size() > 1 && run.chaos.pauses.size() <= most_places) whole.push_back(run.chaos.pauses);
  }
  std::stable_sort(whole.begin(), whole.end(), [](const Places& a, const Places& b) { return a.size() < b.size(); });
  whole.resize(std::min<size_t>(whole.size(), 4));
  if (whole.empty() || !trail.affords(20, 0.25, "narrow the pauses to their places")) return {};
  Tried best = try_each(trail, "Do all the pauses of a failing run bring it again?", whole, 6).at(0);
  size_t parts = 4;
  for (int turn = 0; turn < most_turns && best.yield > 0 && best.places.size() > 1; ++turn) {
    parts = std::min(parts, best.places.size());
    if (!trail.affords(static_cast<int64_t>(4 * parts), 0.25, "narrow the pauses to fewer places")) break;
    const Tried smaller =
        try_each(trail, "Which of those pauses can be left out?", without_each_part(best.places, parts), 6).at(0);
    if (smaller.yield > best.yield / 2) {
      best = smaller;
    } else if (parts == std::min<size_t>(best.places.size(), 16)) {
      break;
    } else {
      parts = std::min<size_t>(2 * parts, 16);
    }
  }
  return best;
}

Places lasting(Places places, Seconds length) {
  for (ListedPause& pause : places) {
    PausePlace place = parse_pause_place(pause.place);
    pause.longest = std::min(length, place.length.value_or(pause.longest));
    place.length = pause.longest;
    pause.place = text_of_place(place);
  }
  return places;
}

// A short pause is one that a real machine often makes, and it makes for a quick recipe.
Tried mildest(Trail& trail, const Tried& best) {
  Seconds longest = 0;
  for (const ListedPause& pause : lasting(best.places, INFINITY)) longest = std::max(longest, pause.longest);
  // NOLINTNEXTLINE(bugprone-float-loop-counter): no particular value has to be met.
  for (Seconds length = 0.01; 2 * length < longest && trail.has_time_for(12, 0.15); length *= 5) {
    const Places shorter = lasting(best.places, length);
    Step step = trail.step("Is a pause of " + stall_text(length) + " enough?",
                           {{"", pausing_at(trail.conditions, shorter)}}, 6, 0.15);
    step.stop.passes = 2;
    if (const double yield = trail.ask(step).yield(); yield >= 0.9 * best.yield) return {shorter, yield};
  }
  return {lasting(best.places, INFINITY), best.yield};
}

}  // namespace

Places narrow_pauses(Trail& trail, const std::vector<FailingRun>& failing) {
  Tried best = best_single_place(trail, by_suspicion(failing));
  if (best.yield < 0.6) {
    if (Tried several = best_set_of_places(trail, failing); several.yield > 1.3 * best.yield) best = std::move(several);
  }
  if (best.yield < std::min(0.5, 2 * trail.rate) || best.places.empty()) return {};
  best = mildest(trail, best);
  trail.conditions = pausing_at(trail.conditions, best.places);
  trail.rate = best.yield;
  return best.places;
}

}  // namespace grinder
