#pragma once

#include <map>
#include <vector>

#include "coordinator/scheduling/strategy_feed.hpp"

namespace grinder {

// The agents of one grind: who has a seat, what each may run, who is present, and how many runs are set aside for each.
class Roster {
 public:
  struct Presence {
    int64_t agents = 0;            // The agents that take runs, or will once another job is done.
    int64_t slots = 0;             // The slots that those agents may use for this grind.
    int64_t available_agents = 0;  // The agents that take runs now.
  };

  Roster(Journal& journal, const StrategyFeed& strategy, const std::map<ShareKey, Share>& shares,
         const std::map<AgentId, Agent>& agents, Now now);

  Seats& seats() { return seats_; }
  const Seats& seats() const { return seats_; }
  Seat& add_seat(const Agent& agent);
  // Gives the agent a seat if it may serve this grind, or updates the one that it has. Null if it has none.
  Seat* admit(const Agent& agent);
  // Whether an agent would match, but lacks an ability that the grind needs.
  bool has_unable_agents() const { return !unable_.empty(); }
  void warn_of_unable_agents();

  // Whether the agent is of the right kind for the variant.
  bool can_run(const Seat& seat, int variant) const;
  // Whether it also is not benched and, where each agent has its own runs, was dealt some.
  bool takes_runs_of(const Seat& seat, int variant) const;
  // How many of the grind's runs the agent may run at once.
  int width(const Seat& seat) const;

  void count_present();
  const Presence& present() const { return present_; }
  // How long the agent has been away since the grind became active. Negative while it is online.
  Seconds absence(const Seat& seat, Now now) const;
  // Whether the agent has been waited for long enough.
  bool is_gone(const Seat& seat, int variant, Now now) const;

  void set_share(Seat& seat, int variant, const Share& share);
  void add_taken(Seat& seat, int variant, int64_t count);
  // The runs of the variant that are still set aside for particular agents.
  int64_t owed_in_all(int variant) const { return owed_[variant]; }

 private:
  Journal& journal_;
  const Spec& spec_ = journal_.spec();
  const StrategyFeed& strategy_;
  Strings needed_abilities_;
  std::map<std::string, Strings> unable_;  // By the agent's name, the abilities that it lacks.
  bool unable_changed_ = false;
  Seats seats_;
  std::vector<int64_t> owed_;
  Presence present_;
  Seconds opened_at_;
};

// The warning about agents that lack abilities, which are given by the agent's name. Empty if there are none.
std::string unable_agents_text(const std::map<std::string, Strings>& lacking);

}  // namespace grinder
