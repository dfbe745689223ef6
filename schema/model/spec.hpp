#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/clock.hpp"
#include "schema/base/json.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/model/parameters.hpp"
#include "schema/model/search.hpp"

namespace grinder {

inline constexpr int64_t default_runs = 100;
inline constexpr int64_t default_runs_with_stop_rule = 1'000'000;
inline constexpr int64_t default_timeout = 600;
inline constexpr int64_t default_agent_wait = 600;

// A control's runs are those of variant 1 to the scheduler and the agents, and of this variant once they are stored.
inline constexpr int stored_control = -1;
inline constexpr std::string_view control_name = "control";

inline constexpr std::string_view aqavit_harness = "aqavit";
inline constexpr std::string_view source_variable_prefix = "PINNED_";

// Where a variant's runs start. Blobs are named by their bare SHA-256.
struct WorkspaceSpec {
  std::string dir;
  std::string blob;  // Of a shipped directory or a checkout.
  std::string git;
  std::string ref;
  std::string commit;
  std::map<std::string, std::string> downloads;  // Directory name to URL.
  std::string setup;
  bool shared = false;

  bool has_reusable_setup() const { return !setup.empty() && dir.empty(); }
  bool operator==(const WorkspaceSpec&) const = default;
};

// One way to run the test, with all that it inherits filled in.
struct Variant {
  std::string name;
  std::optional<int> parallel;
  Seconds timeout = default_timeout;
  std::optional<Seconds> silence;
  std::map<std::string, std::string> env;
  bool clean_env = false;
  bool isolate_net = false;
  std::string before;
  std::string after;
  Strings wrap;
  WorkspaceSpec workspace;
  std::string tool;
  Strings tool_args;
  Strings jit;
  std::optional<int> cpus;
  bool noise = false;
  bool alone = false;    // Only the spec's case runs.
  Strings preceded_by;   // Only these cases run, in this order, and then the spec's case.
  bool shuffle = false;  // The cases run in an order drawn from the run's seed.
  Strings chaos;         // The conditions that each run draws from.
  Strings pause_at;
  // Limits that it has from the baseline follow its slowdown.
  bool inherits_timeout = false;
  bool inherits_silence = false;
  Parameters parameters;

  bool counts_events() const { return tool == "cachegrind" || tool == "callgrind"; }
  // Its failures are brought on, so its rate is not the test's own.
  bool is_provoked() const { return !chaos.empty() || !pause_at.empty(); }
  bool finds_its_tool_on(const Machine& machine) const;
  bool operator==(const Variant&) const = default;
};

struct StopRules {
  std::optional<int64_t> failures;
  std::optional<int64_t> passes;
  std::optional<Seconds> seconds;
  bool decided = false;

  bool any() const { return failures || passes || seconds || decided; }
};

struct Spec {
  // The fields that were given, without defaults. This is what is stored, and what a rerun changes.
  Json given;

  Strings command;
  std::string name;
  int64_t runs = 0;
  std::string on;
  LabelExpression placement;
  bool queue = false;
  bool each = false;
  Seconds agent_wait = default_agent_wait;
  std::optional<int64_t> max_parallel;
  StopRules stop;
  int64_t priority = 0;
  int64_t seed = 0;
  std::optional<int64_t> run_seed;
  Strings reports;
  Strings keep;
  Strings fail_on;
  Strings require;
  bool allow_retries = false;
  std::string test_case;                    // Each run is judged by this case alone.
  std::map<std::string, std::string> pins;  // A download's URL to its blob.
  std::vector<Variant> variants;            // The baseline first.

  Search search;
  std::shared_ptr<const Spec> control;  // In a verification: the old build, which takes turns with the new one.
  std::string target;
  bool as_saved = false;  // The coordinator's word that it runs nothing but what its target says.
  bool same_build = false;
  Strings secrets;
  Strings run_only;          // Variables that the set-up does not get.
  std::string setup_family;  // Grinds with the same one may reuse each other's set-ups.
  std::string harness;       // Whose parameters the coordinator checks, and whose sources it pins.
  int64_t step_of = 0;       // The hunt or triage that started it.
  Strings items;             // What {{items}} holds, outside a narrowing.
  bool fetching = false;     // It was accepted before it was pinned, and no agent may have it yet.

  // Whether the machine's labels match, and its owner allows the grind.
  bool may_run_on(const Machine& machine) const {
    return (as_saved || !machine.targets_only) && placement.matches(machine);
  }
  // Each candidate of the bisection needs a workspace of its own.
  bool builds_each_value() const;
  // The given fields as the variant with this index sees them.
  Json fields_of_variant(size_t variant) const;
  bool is_control(int variant) const { return control && variant != 0; }
  std::string name_of_variant(int variant) const;
  // Its strategy stores no state, and is shown all runs again after a restart.
  bool replays_runs() const { return search.chooses_runs() || control; }
  int64_t seed_for(int64_t round) const;
  // Variants that differ in -j or --noise take turns in blocks, each with the agent to itself.
  bool runs_in_blocks() const;
};

// For a spec from outside. Throws BadInput.
Spec parse_spec(const Json& document);

// For a spec that was accepted once, perhaps by another release. It refuses nothing, whatever the rules are today.
Spec load_spec(Json stored);

// The spec as the scheduler and the agents use it, to whom a control is one more variant.
Spec with_control_as_variant(Spec spec);

// The variables that give a set-up its pinned `sources`.
std::map<std::string, std::string> variables_of_sources(const Json& sources);

// The given fields and the defaults that apply.
Json with_defaults(const Spec& spec);

}  // namespace grinder
