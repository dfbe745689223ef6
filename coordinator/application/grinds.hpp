#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/application/proposal.hpp"
#include "coordinator/fetch/pinning.hpp"
#include "coordinator/service/state_thread.hpp"

namespace grinder {

// What starting a draft would do.
struct Preview {
  Spec spec;
  Json changes;  // From the origin's spec.
  Strings warnings;
  std::vector<AgentStatus> agents;
  Strings pools;
  std::optional<std::string> refusal;  // Why no known agent could run it.
  std::vector<Machine> machines;       // Those of the agents, and what is known of those of the pools.
  AgentId owner;
};

// A draft that is checked and pinned, from which the coordinator will make grinds of its own.
struct Prepared {
  Spec spec;
  Strings warnings;
  AgentId owner;
  std::vector<AgentStatus> agents;
  std::map<std::string, PoolOffer> pools;
};

// The one way to start and cancel grinds and to learn what they show, for the routes and for the coordinator itself.
// Any thread but the state thread may use it.
class Grinds {
 public:
  Grinds(StateThread& state, ReaderPool& readers, Pinner& pinner, Platforms platforms)
      : state_(state), readers_(readers), pinner_(pinner), platforms_(std::move(platforms)) {}

  // Returns once the grind is on disk, which may be after minutes of cloning or downloading.
  // Throws BadInput, NotFound, Forbidden, TooLarge, Conflict, Unplaceable or Unavailable.
  GrindId start(const Draft& draft, const Requester& requester, const IdempotencyKey& key = {});
  // It throws what `start` does, and stores no grind.
  Prepared prepare(const Draft& draft, const Requester& requester);
  // As Jenkins starts a build: it waits in the queue for a matching agent and, if they take more than a moment, for its
  // sources. `on_queued` is called once it is on disk, and this returns when they have been fetched.
  void enqueue(const Draft& draft, const Requester& requester, const IdempotencyKey& key,
               const std::function<void(GrindId)>& on_queued);
  // For a grind whose sources were being fetched when the coordinator stopped.
  void resume_fetching(GrindId id);
  // Fetches and stores nothing.
  Preview preview(const Draft& draft, const Requester& requester);
  // Throws NotFound or Forbidden.
  void cancel(GrindId id, const Requester& requester);

  // Throws NotFound.
  GrindFacts facts(GrindId id);
  Conclusions conclusions(const GrindFacts& grind);

 private:
  struct Plan;

  Plan plan(const Draft& draft, const Requester& requester, const IdempotencyKey& key, bool waits_for_agents);
  NewGrind pinned(const Spec& spec, const std::vector<Machine>& machines);
  GrindId submit(Plan plan, NewGrind fetched);
  void finish_fetching(GrindId id, const std::function<NewGrind()>& fetch);

  StateThread& state_;
  ReaderPool& readers_;
  Pinner& pinner_;
  Platforms platforms_;
};

}  // namespace grinder
