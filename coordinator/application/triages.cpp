#include "coordinator/application/triages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/targets/target.hpp"
#include "coordinator/triage/triage_report.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/field_checks.hpp"
#include "schema/model/label_forms.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/reports/runner_calls.hpp"

namespace grinder {
namespace {

// A pipeline waits for the answer.
constexpr Seconds wait_for_absent_agents = 60;

// The request as one for a grind.
Draft without_triage_fields(Draft draft) {
  const Field request(draft.request);
  for (const char* name : {"variants", "search", "runs", "spread", "run_seed", "case", "alone", "preceded_by",
                           "shuffle", "chaos", "pause_at", "items", "queue", "commit", "tree"}) {
    if (request[name]) request[name].refuse("a triage chooses this itself, or has no use for it");
  }
  if (!request["base"]) request["base"].refuse("it is missing; name the branch or commit that the change starts from");
  for (const char* name : {"base", "ref", "repository"}) {
    if (request[name]) check::git_word(request[name]);
  }
  for (const char* name : {"base", "ref", "repository", "exit_code", "for", "stop"}) draft.request.erase(name);
  // A command that takes {{case}} is refused without one.
  draft.request.set("case", "any");
  return draft;
}

// CI systems have names of their own for the commonest architectures.
std::string as_agents_call(const std::string& label) {
  return label == "x64" || label == "amd64" ? "x86_64" : label;
}

// Narrows the agents by each label of the build's machine that some of them have, the architecture first.
void choose_machines(TriageGoal& goal, const Machine& failed_on, const Preview& preview, Strings& warnings) {
  std::vector<AgentStatus> agents = preview.agents;
  std::erase_if(agents, [](const AgentStatus& agent) { return agent.state == AgentState::offline; });
  std::vector<Machine> machines = preview.machines;
  Strings labels;
  std::transform(failed_on.labels.begin(), failed_on.labels.end(), std::back_inserter(labels), as_agents_call);
  std::stable_partition(labels.begin(), labels.end(),
                        [](const std::string& label) { return kind_of(label) == "arch"; });
  Strings terms;
  if (!preview.spec.on.empty()) terms.push_back("(" + preview.spec.on + ")");
  for (const std::string& label : machines.empty() ? Strings() : labels) {
    const auto lacks_it = [&](const Machine& machine) { return !machine.answers_to(label); };
    const std::string_view kind = kind_of(label);
    const auto is_of_that_kind = [&](const std::string& own) { return kind_of(own) == kind; };
    const auto says_otherwise = [&](const Machine& machine) {
      return kind == "arch" || std::any_of(machine.labels.begin(), machine.labels.end(), is_of_that_kind);
    };
    if (!std::all_of(machines.begin(), machines.end(), lacks_it)) {
      if (std::erase_if(machines, lacks_it) > 0) terms.push_back(quote_label(label));
      std::erase_if(agents, [&](const AgentStatus& agent) { return lacks_it(agent.machine); });
    } else if (!kind.empty() && std::all_of(machines.begin(), machines.end(), says_otherwise) &&
               goal.lacking_machine.empty()) {
      goal.lacking_machine = label;
      warnings.push_back("no matching agent has the label " + label +
                         " of the build's machine, so nothing can be excused");
    }
  }
  if (!terms.empty()) goal.base.set("on", join(terms, " && "));
  int64_t lanes = 0;
  for (const AgentStatus& agent : agents)
    lanes += std::min(agent.slots, preview.spec.variants[0].parallel.value_or(agent.slots));
  goal.lanes = std::clamp<int64_t>(lanes, 1, preview.spec.max_parallel.value_or(INT64_MAX));
  if (goal.base["agent_wait"].is_null() && preview.pools.empty())
    goal.base.set("agent_wait", std::min(wait_for_absent_agents, goal.budget));
}

void take_command(TriageGoal& goal, const Spec& spec, const Target& target) {
  goal.case_parameter = parameter_for_case(target);
  for (RedBuildCase& test : goal.cases) test.is_like_option = could_be_option(test.name, goal.case_parameter);
  goal.has_suite = goal.case_parameter.empty() && !selects_its_own_case(spec, spec.variants[0]);
}

std::string commit_named(const char* field, const std::string& ref, const std::string& url, GitMirrors& mirrors) {
  try {
    return mirrors.resolve(url, ref);
  } catch (const std::runtime_error& error) {
    throw BadInput(field, error.what());
  }
}

// Finds the two builds. They stay the target's own only if it allows both commits.
void choose_builds(TriageGoal& goal, const FailedJob& job, const Field& request, const Spec& spec, const Target& target,
                   const Requester& requester, GitMirrors& mirrors) {
  const WorkspaceSpec& workspace = spec.variants[0].workspace;
  if (request["repository"] && requester.role == Role::trigger)
    throw Forbidden("a trigger token cannot name a repository");
  const std::string url =
      !workspace.git.empty() || !request["repository"] ? workspace.git : request["repository"].text();
  if (url.empty()) throw BadInput("git", "a triage needs the repository, to run the base");
  const std::string ref = request["ref"] ? request["ref"].text() : job.origin.commit;
  const bool has_own_files = request["ship"] || request["dir"];
  if (ref.empty() && !has_own_files)
    throw BadInput("ref", "the build does not say which commit it tested, so name the change");
  const std::string named_base = commit_named("base", request["base"].text(), url, mirrors);
  const std::string change = has_own_files ? "" : commit_named(request["ref"] ? "ref" : "commit", ref, url, mirrors);
  // What the base's branch has gained since the change left it is no part of the change.
  const std::string base =
      has_own_files ? named_base : mirrors.common_ancestor(url, named_base, change).value_or(named_base);
  goal.base_has_change = base == change;
  goal.change = Json::object({{"commit", change}});
  if (has_own_files) {
    const char* field = request["ship"] ? "ship" : "dir";
    goal.change = Json::object({{field, spec.given[field]}});
  }
  goal.base = with_changes(goal.base, Json::object({{"git", url}, {"commit", base}}));
  goal.base.erase("ref");
  if (!spec.as_saved) return;
  for (const std::string& commit : {change, base}) {
    const std::string own = workspace.commit.empty() ? workspace.ref : workspace.commit;
    if (workspace.git == url && mirrors.is_on_any(url, commit, own.empty() ? "HEAD" : own, target.triage_refs))
      continue;
    goal.base.erase("as_saved");
    if (requester.role != Role::trigger) continue;
    throw Forbidden(fmt::format("commit {} is on no ref that target {} allows. An admin can add one with --triage-ref",
                                short_hash(commit), target.name));
  }
}

// So that both are fetched once, and a fault in that is the request's.
void pin_builds(TriageGoal& goal, const std::vector<Machine>& machines, Pinner& pinner) {
  const Json both = Json(goal.base).set("variants", Json::Array{Json(goal.change).set("name", "change")});
  goal.base = pinner.pin(parse_spec(both), machines).given;
  goal.change = Json(goal.base["variants"].items().at(0));
  goal.change.erase("name");
  goal.base.erase("variants");
}

Json build_shown(const FailedJob& job) {
  const BuildOrigin& origin = job.origin;
  return Json::object({{"id", job.build == 0 ? Json() : Json(job.build)},
                       {"project", origin.project},
                       {"branch", text_or_null(origin.branch)},
                       {"change", text_or_null(origin.change)},
                       {"url", text_or_null(origin.url)},
                       {"machine", origin.machine.name},
                       {"labels", origin.machine.labels}});
}

// A target that takes its case as a parameter runs only that, so its runs are judged whole.
Json with_case_as_parameter(Json spec, const std::string& parameter) {
  const std::string name = spec["case"].text();
  for (const char* field : {"case", "alone"}) spec.erase(field);
  return with_changes(spec, Json::object({{"parameters", parameters_of_case(name, parameter)}}));
}

}  // namespace

GrindId start_triage(const FailedJob& job, const Draft& draft, const Requester& requester, const IdempotencyKey& key,
                     Grinds& grinds, Inquiries& inquiries, Pinner& pinner, ReaderPool& readers) {
  const Field request(draft.request);
  const Draft plain = without_triage_fields(draft);
  Inquiry triage{.kind = InquiryKind::triage,
                 .started_by = requester.name,
                 .idempotency_key = key.text,
                 .request_hash = sha256_hex("triage " + key.way)};
  if (const auto earlier = inquiries.repeat_of(triage)) return *earlier;
  const Preview preview = grinds.preview(plain, requester);
  const Spec& spec = preview.spec;
  if (spec.variants.size() > 1 || spec.search.kind != Search::Kind::none)
    throw BadInput("target", "a triage cannot use one that has variants or a search");
  const std::vector<SavedTarget> saved =
      spec.target.empty() ? std::vector<SavedTarget>() : readers.borrow()->targets(spec.target);
  const Target target = saved.empty() ? Target() : load_target(saved[0].name, saved[0].definition);

  TriageGoal goal{.base = spec.given,
                  .build = build_shown(job),
                  .budget = budget_in(request),
                  .cases = job.cases,
                  .problems = job.problems};
  for (const char* field : {"runs", "stop", "spread", "queue", "run_seed", "chaos", "pause_at", "alone", "preceded_by"})
    goal.base.erase(field);
  if (const int64_t code = request["exit_code"] ? request["exit_code"].integer(-1000, 1000) : 0;
      code != 0 && job.cases.empty())
    goal.problems.push_back(fmt::format("the tests exited with {}, though no case failed in their reports", code));
  triage.warnings = job.warnings;
  take_command(goal, spec, target);
  if (!goal.cases.empty()) {
    choose_machines(goal, job.origin.machine, preview, triage.warnings);
    choose_builds(goal, job, request, spec, target, requester, pinner.mirrors());
    pin_builds(goal, preview.machines, pinner);
  }
  if (goal.base_has_change)
    triage.warnings.emplace_back("the base already has the change, so both sides run one commit");
  goal.base.erase("case");
  const BuildOrigin& origin = job.origin;
  triage.name = origin.project + (!origin.change.empty()  ? " #" + origin.change
                                  : origin.branch.empty() ? ""
                                                          : " " + origin.branch);
  triage.owner = preview.owner;
  triage.build = job.build;
  triage.goal = to_json(goal);
  return inquiries.start(std::move(triage));
}

InquiryPlan plan_of_triage(const Inquiry& inquiry, std::span<const StepResult> results, const Cancellation& cancelled) {
  const TriageGoal goal = load_triage_goal(inquiry.goal);
  Triage triage(goal);
  for (const StepResult& result : results) triage.take(result);
  InquiryPlan plan{triage_report(triage, cancelled.has_value()), triage.next()};
  if (cancelled)
    plan.report.set("seconds", triage.seconds() + cancelled->seconds).set("runs", triage.runs() + cancelled->runs);
  if (!plan.next) return plan;
  Json spec = spec_of(*plan.next, goal.base, goal.base["parallel"].integer());
  if (goal.base["parallel"].is_null()) spec.erase("parallel");
  spec.set("variants", Json::Array{Json(goal.change).set("name", variant_of(*plan.next, change_side))});
  spec.set("seed", seed_of_step(goal.base, results.size()));
  plan.draft.request = goal.case_parameter.empty() ? spec : with_case_as_parameter(spec, goal.case_parameter);
  return plan;
}

}  // namespace grinder
