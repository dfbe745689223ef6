#pragma once

#include <functional>

#include "coordinator/hunting/trail.hpp"

// The parts of a hunt. Each asks its questions of the trail, and leaves there the best conditions that it has found.
namespace grinder {

// Something that the failure seemed to need when it was the best of several tries. Only fresh runs can show it.
struct Claim {
  std::string name;  // Completes "Does it need ...?"
  std::function<Conditions(Conditions)> without;
  double rate_without = 0;
  std::function<void(Needs&)> record;
  // For a claim about an order of cases that only one seed gives. The hunt's own conditions are wider than that.
  struct SeededOrder {
    Strings earlier_cases;
    int64_t seed = 0;
  };
  std::optional<SeededOrder> order;
};
using Claims = std::vector<Claim>;

// A step in which the quarry failed.
struct Sighting {
  const StepResult* result = nullptr;
  size_t setting = 0;
};

// What the first runs show of the test.
struct TestTraits {
  bool is_suite = false;
  bool is_java = false;
  bool is_native = false;
  bool always_failed = false;
};

// (reproducing.cpp) Nothing if no run gave a verdict.
std::optional<TestTraits> first_look(Trail& trail);
// These set the quarry, and the conditions under which it failed.
std::optional<Sighting> reproduce(Trail& trail, const TestTraits& test);
std::optional<Sighting> other_plain_failure(Trail& trail);
// The first plain runs were few if the test is slow, and may have missed a failure that matters more.
void try_plainly_again(Trail& trail);
// Collects more failures where they come fastest.
std::vector<FailingRun> gather(Trail& trail, const Sighting& first);

// (locating.cpp)
void locate(Trail& trail);

// (order_needs.cpp)
void try_shuffle(Trail& trail);
void try_alone(Trail& trail, Claims& claims);

// (chaos_needs.cpp) The first gives the failing runs if chaos makes the failure more frequent.
std::vector<FailingRun> try_chaos(Trail& trail);
// Gives failing runs under the conditions that are left.
std::vector<FailingRun> simplify_chaos(Trail& trail, std::vector<FailingRun> failing, double rate_without,
                                       Claims& claims);
// If the recipe has chaos that no claim has confirmed, what the failing runs drew becomes a lead.
void note_unproven_chaos(Trail& trail);

// (pause_places.cpp) Those that bring the failure by themselves, if there are any. They become the trail's conditions.
std::vector<ListedPause> narrow_pauses(Trail& trail, const std::vector<FailingRun>& failing);

// (jit_needs.cpp)
void climb_ladder(Trail& trail, Claims& claims);

// (company_needs.cpp)
void try_company(Trail& trail);
void question_company(Trail& trail);

// (proving.cpp) Records the claim as a need if it holds, and drops its condition if it clearly does not.
void confirm(Trail& trail, const Claim& claim);
// False if the runs that seemed to hang end when they are given longer.
bool really_hangs(Trail& trail);

// (recipe.cpp)
void measure_recipe(Trail& trail, const std::vector<FailingRun>& failing, double broad_rate);

// (searching.cpp)
void narrow_items(Trail& trail);
void find_commit(Trail& trail);

// (valgrind_leads.cpp)
void ask_valgrind(Trail& trail);

}  // namespace grinder
