#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "agent/chaos/freezer.hpp"
#include "agent/chaos/places.hpp"
#include "agent/chaos/plan_file.hpp"
#include "agent/chaos/surroundings.hpp"
#include "schema/model/result.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

// What an agent's runs of one grind have learned of its programs. All slots share it.
struct ChaosMemory {
  // The sites that runs have come by, by their keys.
  struct Sites {
    struct Match {
      size_t place;   // Its index in --pause-at.
      bool is_exact;  // It is as far into its function as the place says.
    };
    std::set<uint64_t> seen;
    std::map<uint64_t, Match> matches;

    // With their places. A place that has an exact match has no other.
    std::map<uint64_t, size_t> targets() const;
  };

  Symbolizer symbolizer;
  std::mutex mutex;
  std::map<std::pair<int, std::string>, Sites> sites;  // By variant and candidate.
};

// The conditions and pauses of one run, from drawing them to saying what they did.
class RunChaos {
 public:
  struct Setting {
    const Variant& variant;
    std::pair<int, std::string> build;  // The variant's number, and a search's candidate.
    int64_t seed;
    std::string directory;  // The slot's own, which lasts from run to run.
    ChaosMemory& memory;
    RunTool run_tool;
  };

  // Changes the command to bring the conditions about. `core` is the one for the condition one-core.
  RunChaos(Setting setting, Command& command, int core);

  bool wants_noise() const { return is_acting(ChaosCondition::noise); }
  // Call just before the command starts.
  void start(pid_t supervisor);
  // A limit of the run, put off by the time that has been taken from it.
  Seconds extended(Seconds limit) const;
  void stop_freezing();
  // Call when the command has ended. It takes out the variables that name the slot's files, which then mean nothing.
  void end(Environment& environment);

  // Adds its record and warnings to a result that has been judged. A pass that missed its places becomes empty.
  void conclude(RunResult& result);
  // It did not fail, and came by a place of --pause-at without knowing it. The next attempt pauses there.
  bool has_found_new_place() const { return has_found_new_place_; }

 private:
  bool is_acting(ChaosCondition::Kind condition) const {
    return record_.drawn[condition] && !record_.unable[condition];
  }
  Luck luck_for(ChaosCondition::Kind condition) const { return {setting_.seed, condition}; }
  void note(ChaosCondition::Kind condition, std::string setting);
  void give_up(ConditionSet conditions, const std::string& reason);
  bool may_set(ChaosCondition::Kind condition, const Strings& variables);
  void set_surroundings(Environment& environment);
  void draw_orders(Environment& environment);
  void watch_places();
  void preload(Command& command);
  void note_obstacles(const chaos_progress& progress);
  std::vector<CallSite> named(const std::vector<chaos_stack>& stacks);
  // The places of the sites that the run came by without knowing them for places.
  std::set<size_t> learn_sites();
  void check_places(Judgement& judgement);
  void list_pauses(bool in_full);
  Seconds taken() const;

  Setting setting_;
  std::vector<PausePlace> places_;
  ChaosRecord record_;
  Strings warnings_;
  double slowdown_ = 1;
  ZoneOffset zone_ = own_zone_offset();
  chaos_orders orders_{};
  std::vector<chaos_target> targets_;
  std::vector<size_t> places_of_targets_;
  chaos_obstacle own_obstacle_ = obstacle_none;  // In the command's first program.
  std::string no_way_in_;                        // Why the library reached nothing that matters, if it did not.
  std::optional<PlanFile> plan_;
  std::optional<Freezer> freezer_;
  bool has_found_new_place_ = false;
};

}  // namespace grinder
