#include "coordinator/application/grinds.hpp"

#include <fmt/core.h>

#include <future>

#include "coordinator/application/case_choice.hpp"
#include "coordinator/application/spec_review.hpp"
#include "coordinator/application/verification.hpp"
#include "coordinator/targets/aqavit.hpp"
#include "schema/base/bytes.hpp"
#include "schema/model/spec_changes.hpp"

namespace grinder {
namespace {

void check_may_start(const Requester& requester) {
  if (requester.role == Role::viewer || requester.role > Role::admin)
    throw Forbidden("this needs the role trigger, user or admin");
}

AgentId owner_of(const Draft& draft) {
  return draft.local_agent ? private_agent_id(*draft.local_agent) : draft.owner;
}

// The hash is stored, and a request may be sent again after an upgrade, so these words never change.
std::string request_hash(const Draft& draft, const IdempotencyKey& key) {
  std::string way = "api/v1/grinds";
  if (draft.kind != Draft::Kind::first) way += fmt::format("/{}/{}", draft.origin, draft.verb());
  return sha256_hex((key.way.empty() ? way : key.way) + draft.request.dump());
}

// The agents that a spec matches, and the pools that could add more.
struct Reach {
  std::vector<AgentStatus> agents;
  Strings pools;
  std::vector<Machine> machines;  // Those of the agents, and what is known of those of the pools.
};

Reach reach_of(const Scheduler& scheduler, const Spec& spec, const AgentId& owner) {
  Reach reach{scheduler.matching(spec, owner), owner.empty() ? scheduler.matching_pools(spec) : Strings()};
  for (const AgentStatus& agent : reach.agents) reach.machines.push_back(agent.machine);
  for (const std::string& pool : reach.pools) reach.machines.push_back(scheduler.pools().at(pool).offer.machine);
  return reach;
}

Strings warnings_for(const Proposal& proposal, const Spec& spec, const Reach& reach) {
  Strings warnings = submission_warnings(spec, reach.agents);
  warnings.insert(warnings.begin(), proposal.warnings.begin(), proposal.warnings.end());
  if (auto warning = absent_agents_warning(proposal.wanted_agents, reach.agents))
    warnings.push_back(std::move(*warning));
  // Which nodes a pool will give is not known yet.
  if (!proposal.origin || !reach.pools.empty()) return warnings;
  if (auto warning = pointless_rerun_warning(proposal.origin->investigation, reach.machines))
    warnings.push_back(std::move(*warning));
  return warnings;
}

Json changes_in(const Proposal& proposal, const Spec& spec) {
  return proposal.origin ? differences(proposal.origin->shown_spec, with_defaults(spec)) : Json::array();
}

}  // namespace

// A draft that has been checked, and is yet to be pinned.
struct Grinds::Plan {
  Proposal proposal;
  Submission submission;
  Reach reach;
  std::optional<GrindId> repeat_of;
};

Grinds::Plan Grinds::plan(const Draft& draft, const Requester& requester, const IdempotencyKey& key,
                          bool waits_for_agents) {
  check_may_start(requester);
  Plan plan{proposal_from(draft, requester, *readers_.borrow(), platforms_),
            {.key = static_cast<GrindKey>(random_bits() >> 12), .owner = owner_of(draft)}};
  NewGrind& grind = plan.submission.grind;
  grind.started_by = requester.name;
  grind.idempotency_key = key.text;
  grind.request_hash = request_hash(draft, key);
  // This comes before anything is fetched, since a repeat needs nothing and a refusal should be quick.
  state_.call([&](Service& service) {
    Spec& spec = plan.proposal.spec;
    plan.reach = reach_of(service.scheduler(), spec, plan.submission.owner);
    if (waits_for_agents && plan.reach.machines.empty()) spec = load_spec(Json(spec.given).set("queue", true));
    plan.repeat_of = service.repeat_of(grind);
    if (!plan.repeat_of) service.scheduler().check_placement(spec, plan.submission.owner);
  });
  return plan;
}

NewGrind Grinds::pinned(const Spec& spec, const std::vector<Machine>& machines) {
  const bool has_sources = spec.harness == aqavit_harness;
  NewGrind grind{.spec = pinner_.pin(has_sources ? pinner_.pin_sources(spec, aqavit::sources_of(spec, machines)) : spec,
                                     machines)};
  if (grind.spec.given.dump().size() > max_spec_bytes) throw TooLarge("the limit for a spec is 1 MiB");
  grind.commits = pinner_.notes_on_candidates(grind.spec);
  return grind;
}

GrindId Grinds::submit(Plan plan, NewGrind fetched) {
  const Proposal& proposal = plan.proposal;
  NewGrind& grind = plan.submission.grind;
  grind.spec = std::move(fetched.spec);
  grind.commits = std::move(fetched.commits);
  grind.warnings = warnings_for(proposal, grind.spec, plan.reach);
  grind.changes = changes_in(proposal, grind.spec);
  if (proposal.origin) {
    const GrindFacts& old = proposal.origin->grind;
    check_build_has_changed(grind.spec, proposal.origin->investigation);
    grind.rerun_of = grind.spec.search.kind == Search::Kind::verify ? grind.spec.search.baseline : old.record.id;
    grind.root = old.root;
    if (grind.spec.same_build) grind.build = old.build;
  }
  GrindId id = 0;
  state_.call([&](Service& service) { id = service.submit(std::move(plan.submission)); });
  return id;
}

GrindId Grinds::start(const Draft& draft, const Requester& requester, const IdempotencyKey& key) {
  Plan planned = plan(draft, requester, key, false);
  if (planned.repeat_of) return *planned.repeat_of;
  NewGrind fetched = pinned(planned.proposal.spec, planned.reach.machines);
  return submit(std::move(planned), std::move(fetched));
}

Prepared Grinds::prepare(const Draft& draft, const Requester& requester) {
  const Plan planned = plan(draft, requester, {}, false);
  Prepared prepared{pinned(planned.proposal.spec, planned.reach.machines).spec, planned.proposal.warnings,
                    planned.submission.owner, planned.reach.agents};
  state_.call([&](Service& service) {
    for (const std::string& pool : planned.reach.pools)
      prepared.pools[pool] = service.scheduler().pools().at(pool).offer;
  });
  return prepared;
}

void Grinds::enqueue(const Draft& draft, const Requester& requester, const IdempotencyKey& key,
                     const std::function<void(GrindId)>& on_queued) {
  // Long enough for a wrong branch or address to be refused, and well within any client's patience.
  constexpr auto moment = std::chrono::seconds(2);
  const Plan planned = plan(draft, requester, key, true);
  if (planned.repeat_of) return on_queued(*planned.repeat_of);
  auto fetching = std::async(std::launch::async, [&] { return pinned(planned.proposal.spec, planned.reach.machines); });
  if (draft.local_agent || fetching.wait_for(moment) == std::future_status::ready)
    return on_queued(submit(planned, fetching.get()));
  const GrindId id = submit(planned, {.spec = load_spec(Json(planned.proposal.spec.given).set("fetching", true))});
  on_queued(id);
  finish_fetching(id, [&] { return fetching.get(); });
}

void Grinds::resume_fetching(GrindId id) {
  finish_fetching(id, [&] {
    Json given = facts(id).spec.given;
    given.erase("fetching");
    const Spec spec = load_spec(given);
    Reach reach;
    state_.call([&](Service& service) { reach = reach_of(service.scheduler(), spec, ""); });
    return pinned(spec, reach.machines);
  });
}

// Nobody waits for an answer, so nothing is thrown. If the outcome cannot be stored yet, it is offered again.
void Grinds::finish_fetching(GrindId id, const std::function<NewGrind()>& fetch) {
  StateThread::Event outcome;
  try {
    NewGrind grind = fetch();
    grind.id = id;
    outcome = [grind](Service& service) { service.on_fetched(grind); };
  } catch (const std::exception& error) {
    outcome = [id, problem = std::string(error.what())](Service& service) { service.on_fetch_failed(id, problem); };
  }
  // A fetch that was cut short by the coordinator's end has not failed. The next coordinator resumes it.
  while (!pinner_.has_stopped()) {
    try {
      return state_.call(outcome);
    } catch (const Unavailable&) {
      sleep_for(0.5);
    }
  }
}

Preview Grinds::preview(const Draft& draft, const Requester& requester) {
  check_may_start(requester);
  const Proposal proposal = proposal_from(draft, requester, *readers_.borrow(), platforms_);
  const Spec& spec = proposal.spec;
  Reach reach;
  std::string unable;
  std::optional<std::string> refusal;
  state_.call([&](Service& service) {
    reach = reach_of(service.scheduler(), spec, owner_of(draft));
    unable = unable_agents_text(service.scheduler().lacking_abilities(spec, owner_of(draft)));
    try {
      service.scheduler().check_placement(spec, owner_of(draft));
    } catch (const Unplaceable& error) {
      refusal = error.what();
    }
  });
  Strings warnings = warnings_for(proposal, spec, reach);
  // A grind that has started gets this warning from the scheduler, which keeps it up to date.
  if (!unable.empty()) warnings.push_back(unable);
  return {spec,           changes_in(proposal, spec), warnings, reach.agents, reach.pools, refusal, reach.machines,
          owner_of(draft)};
}

void Grinds::cancel(GrindId id, const Requester& requester) {
  check_may_start(requester);
  const std::optional<GrindFacts> grind = readers_.borrow()->brief(id);
  if (!grind) throw no_such_grind(id, *readers_.borrow());
  if (requester.role == Role::trigger && grind->started_by != requester.name)
    throw Forbidden("a trigger token can cancel only the grinds that it started");
  state_.call([&](Service& service) { service.cancel(id); });
}

GrindFacts Grinds::facts(GrindId id) {
  std::optional<GrindFacts> grind = readers_.borrow()->grind(id);
  if (!grind) throw no_such_grind(id, *readers_.borrow());
  return std::move(*grind);
}

Conclusions Grinds::conclusions(const GrindFacts& grind) {
  const auto reader = readers_.borrow();
  std::vector<GrindFacts> members = reader->investigation(grind.root);
  if (!grind.spec.test_case.empty()) members = seen_by_case(std::move(members), grind.spec.test_case, *reader);
  return conclude(grind, members,
                  {[&] { return reader->fleet(); }, [&](MachineId id) { return reader->environment(id); }});
}

}  // namespace grinder
