#include "coordinator/application/hunts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/application/case_choice.hpp"
#include "coordinator/application/old_failure.hpp"
#include "coordinator/application/spec_review.hpp"
#include "coordinator/application/step_results.hpp"
#include "coordinator/hunting/hunt_report.hpp"
#include "coordinator/steps/resemblance.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/reports/report.hpp"

namespace grinder {
namespace {

// A step on every agent waits this long for one that has left.
constexpr Seconds wait_for_agents = 60;

void check_hunt_request(const Field& request, const Requester& requester) {
  for (const char* name : {"variants", "search", "run", "run_seed", "pause_at", "preceded_by"}) {
    if (request[name]) request[name].refuse("a hunt chooses this itself");
  }
  if (request["good"] && requester.role == Role::trigger)
    throw Forbidden("a trigger token cannot search among commits");
  if (request["repository"] && !request["good"]) request["repository"].refuse("it goes with good");
}

// The baseline if that failed, and otherwise the variant that failed most.
int variant_to_hunt(const GrindFacts& grind, const Field& name) {
  if (name) return variant_named(grind, name);
  int chosen = 0;
  for (int variant = 0; variant < std::ssize(grind.spec.variants); ++variant) {
    if (grind.total_of(0).failures() == 0 && grind.total_of(variant).failures() > grind.total_of(chosen).failures())
      chosen = variant;
  }
  return chosen;
}

// Gives the variant that is hunted.
int go_on_from(HuntGoal& goal, GrindFacts grind, const Field& request, Reader& reader) {
  if (grind.spec.search.chooses_runs())
    throw BadInput("", fmt::format("grind {} is a search; hunt the grind that it came from", grind.record.id));
  const std::optional<CaseSummary>& worst = grind.case_overview.worst;
  const bool is_suite = grind.case_overview.total() > 1 && grind.case_overview.has_troubles() && worst;
  goal.test_case = request["case"] ? case_named(request["case"].text(), grind.record.id, reader) : grind.spec.test_case;
  if (goal.test_case.empty() && is_suite && !request["group"] && !request["like"]) goal.test_case = worst->counts.name;
  for (const VariantMeasures& measures : grind.measures) {
    for (const SlowRun& run : measures.slowest) goal.known_slowest = std::max(goal.known_slowest, run.seconds);
  }
  if (goal.test_case != grind.spec.test_case) grind = reader.seen_by_case(std::move(grind), goal.test_case);
  const int variant = variant_to_hunt(grind, request["variant"]);
  // Another command or build words its failures in its own way.
  const bool is_same_test =
      !request["command"] && !request["ref"] && !request["ship"] && !request["git"] && !request["like"];
  if (!is_same_test && request["group"])
    request["group"].refuse("a group is a failure of the grind's own command and build; for others, use --like alone");
  if (!is_same_test) return variant;
  const std::vector<FailureGroup> groups = groups_named(grind, variant, request["group"]);
  if (!groups.empty()) goal.failure = kind_of_group(grind, groups[0], reader);
  return variant;
}

void take_example(HuntGoal& goal, const Field& like) {
  const std::string text = like.text();
  const Report report = read_report(text);
  std::string details;
  for (const TestCase& test : report.finest_cases()) {
    if (test.result != CaseResult::failed && test.result != CaseResult::retried) continue;
    goal.like_cases.push_back(qualified_name(report, test));
    details += goal.like_cases.back() + "\n" + test.detail + "\n";
  }
  const bool is_xml = trimmed(without_bom(text)).starts_with('<');
  if (is_xml && !report.cases.empty() && goal.like_cases.empty() && report.flaw == Flaw::none)
    like.refuse("no case fails in this report");
  goal.like = plain_words(is_xml && !details.empty() ? details : text);
  if (goal.like.size() < 2) like.refuse("it has no words to know the failure by");
}

void take_machines(HuntGoal& goal, const Prepared& prepared, Strings& warnings) {
  Strings absent;
  for (const AgentStatus& agent : prepared.agents) {
    if (agent.state == AgentState::offline || agent.state == AgentState::draining) {
      absent.push_back(agent.machine.name);
      continue;
    }
    goal.machines.push_back(agent.machine);
    goal.width = std::max<int64_t>(goal.width, agent.slots);
  }
  goal.agents = goal.machines.size();
  for (const auto& [name, offer] : prepared.pools) {
    goal.machines.push_back(offer.machine);
    goal.machines.back().name = "pool " + name;
    goal.width = std::max<int64_t>(goal.width, offer.slots);
  }
  for (const char* limit : {"parallel", "max_parallel"}) {
    if (!goal.base[limit].is_null()) goal.width = std::min(goal.width, goal.base[limit].integer());
  }
  if (goal.machines.empty()) return;
  if (goal.base["agent_wait"].is_null() && prepared.pools.empty()) goal.base.set("agent_wait", wait_for_agents);
  if (absent.empty()) return;
  const std::string others = "!(" + on_agents(absent, "") + ")";
  goal.base.set("on",
                goal.base["on"].text().empty() ? others : fmt::format("({}) && {}", goal.base["on"].text(), others));
  warnings.push_back("it leaves out " + list_some(absent, 5) + ", which cannot take runs now");
}

void take_spec(HuntGoal& goal, const Spec& spec, int variant) {
  goal.base = as_a_grind_of_its_own({.spec = spec}, variant);
  if (!spec.on.empty()) goal.base.set("on", spec.on);
  goal.chaos = goal.base["chaos"].items().empty() ? Strings{"all"} : goal.base["chaos"].texts();
  goal.items = goal.base["items"].texts();
  goal.failed_shuffled = goal.base["shuffle"].flag();
  if (goal.test_case.empty()) goal.test_case = spec.test_case;
  for (const char* field : {"chaos", "pause_at", "items", "case", "shuffle", "preceded_by", "run_seed"})
    goal.base.erase(field);
}

// Its two ends are looked up now, so that a misspelt one is not found out at the end of the hunt.
Json bisection_for(const HuntGoal& goal, const Field& request, Draft draft, const Requester& requester,
                   Grinds& grinds) {
  Json changes = Json::object();
  if (goal.base["git"].is_null()) {
    if (!request["repository"]) request["good"].refuse("give the repository too, with git or repository");
    changes.set("git", request["repository"].text());
  }
  const std::string bad = goal.base["commit"].is_null() ? "HEAD" : goal.base["commit"].text();
  changes.set("search", Json::object({{"kind", "bisect"}, {"good", request["good"].text()}, {"bad", bad}}));
  draft.kind = Draft::Kind::first;
  draft.request = with_changes(goal.base, changes);
  for (const char* field : {"target", "alone"}) draft.request.erase(field);
  if (!goal.items.empty()) draft.request.set("items", goal.items);
  const Search pinned = grinds.prepare(draft, requester).spec.search;
  return changes.set("search", Json(changes["search"]).set("bad", pinned.values.back()));
}

}  // namespace

GrindId start_hunt(const Draft& draft, const Requester& requester, const IdempotencyKey& key, Grinds& grinds,
                   Inquiries& inquiries, ReaderPool& readers) {
  const Field request(draft.request);
  check_hunt_request(request, requester);
  Inquiry hunt{.kind = InquiryKind::hunt,
               .started_by = requester.name,
               .idempotency_key = key.text,
               .request_hash = sha256_hex(fmt::format("hunt {} {}", draft.origin, draft.request.dump()))};
  if (const auto earlier = inquiries.repeat_of(hunt)) return *earlier;
  HuntGoal goal{.budget = budget_in(request)};
  if (request["runs"]) goal.most_runs = request["runs"].integer(1, max_runs);
  if (request["like"]) take_example(goal, request["like"]);
  Draft plain = draft;
  for (const char* field : {"for", "good", "repository", "like", "stop"}) plain.request.erase(field);
  int variant = 0;
  if (draft.kind == Draft::Kind::rerun) {
    variant = go_on_from(goal, grinds.facts(draft.origin), request, *readers.borrow());
    for (const char* field : {"variant", "group"}) plain.request.erase(field);
  }
  const Prepared prepared = grinds.prepare(plain, requester);
  take_spec(goal, prepared.spec, variant);
  goal.base = with_changes(goal.base, draft.defaults);
  hunt.warnings = prepared.warnings;
  take_machines(goal, prepared, hunt.warnings);
  if (request["good"]) goal.bisection = bisection_for(goal, request, draft, requester, grinds);
  hunt.name = prepared.spec.name;
  hunt.owner = prepared.owner;
  hunt.goal = to_json(goal);
  return inquiries.start(std::move(hunt));
}

InquiryPlan plan_of_hunt(const Inquiry& hunt, std::span<const StepResult> results, const Cancellation& cancelled) {
  const HuntGoal goal = load_hunt_goal(hunt.goal);
  HuntPlan plan = plan_hunt(goal, results);
  if (cancelled) {
    plan.found.seconds += cancelled->seconds;
    plan.found.runs += cancelled->runs;
  }
  InquiryPlan next{hunt_report(plan.found, hunt.id, cancelled.has_value()), std::move(plan.next), {}, goal.like_cases};
  if (!next.next) return next;
  if (const Step& step = *next.next; step.origin != 0) {
    next.draft = {step.kind == Step::Kind::bisect ? Draft::Kind::bisect : Draft::Kind::narrow, step.origin,
                  changes_of(step)};
  } else {
    next.draft.request = spec_of(step, goal.base, goal.width).set("seed", seed_of_step(goal.base, results.size()));
  }
  return next;
}

Draft verification_of_hunt(Draft draft, const Inquiry& hunt) {
  const Json& verify = hunt.report["verify"];
  if (verify.is_null()) {
    throw BadInput(
        "",
        fmt::format(hunt.ended_at ? fmt::runtime("hunt {} has no recipe that fails, so clean runs would prove nothing")
                                  : fmt::runtime("hunt {} has no recipe yet; wait for it to end"),
                    hunt.id));
  }
  draft.origin = verify["grind"].integer();
  draft.defaults = verify["request"];
  return draft;
}

}  // namespace grinder
