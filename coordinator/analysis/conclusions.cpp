#include "coordinator/analysis/conclusions.hpp"

#include <algorithm>
#include <set>

#include "schema/reports/turns.hpp"

namespace grinder {
namespace {

constexpr size_t groups_explained = 10;

// One machine for each agent. If its labels changed between runs, it keeps those that it had throughout.
std::vector<Machine> hosts_of(const std::vector<const GrindFacts*>& grinds, const std::vector<Machine>& idle) {
  std::map<std::string, Machine> hosts;
  for (const GrindFacts* grind : grinds) {
    for (const auto& entry : grind->machines) {
      Machine& host = hosts.try_emplace(entry.second.name, entry.second).first->second;
      for (Strings* labels : {&host.labels, &host.aliases})
        std::erase_if(*labels, [&](const std::string& label) { return !entry.second.answers_to(label); });
    }
  }
  for (const Machine& machine : idle) hosts.try_emplace(machine.name, machine);
  std::vector<Machine> list;
  list.reserve(hosts.size());
  for (auto& [name, host] : hosts) list.push_back(std::move(host));
  return list;
}

// What the variant's runs inherited on the agent, the last time that it ran in these grinds.
HashedEnvironment inherited_on(const std::string& agent, const Sources& sources, const FleetSource& fleet) {
  for (size_t left = sources.size(); left > 0; --left) {
    const GrindFacts& grind = *sources[left - 1].first;
    const Variant& variant = grind.spec.variants[sources[left - 1].second];
    for (const auto& [id, machine] : grind.machines) {
      if (machine.name != agent) continue;
      HashedEnvironment inherited = fleet.environment(id);
      std::erase_if(inherited, [&](const auto& variable) {
        return variant.env.contains(variable.first) || (variant.clean_env && variable.first != "PATH");
      });
      return inherited;
    }
  }
  return {};
}

// Finds suspects among the machines of some grinds. Listing a fleet's explanations is costly, so that is done at most
// once, and only if it is needed.
class LazyFinder {
 public:
  LazyFinder(std::vector<const GrindFacts*> grinds, const FleetSource& fleet)
      : grinds_(std::move(grinds)), fleet_(fleet) {}

  // `agents` has the runs of `sources`.
  SuspectConclusion find(const TrialsByAgent& agents, const Sources& sources, SuspectConclusion::Subject subject) {
    SuspectConclusion found{.agents = agents};
    if (could_show_suspects(agents)) {
      // The advice is to rerun one of these grinds, since a rerun of another would add nothing to their evidence.
      if (!finder_) finder_.emplace(grinds_.back()->record.id, hosts_of(grinds_, fleet_.machines()));
      found = finder_->find(agents, {failures_per_episode(sources), overdispersion_of(sources)},
                            [&](const std::string& agent) { return inherited_on(agent, sources, fleet_); });
    }
    found.subject = std::move(subject);
    for (const auto& [grind, variant] : sources) found.runs_left_out += runs_left_out(*grind, variant);
    return found;
  }

 private:
  std::vector<const GrindFacts*> grinds_;
  const FleetSource& fleet_;
  std::optional<SuspectFinder> finder_;
};

int variant_with_most_of(const FailureGroup& group) {
  std::map<int, int64_t> failures;
  for (const auto& cell : group.cells) failures[cell.variant] += cell.counts;
  const auto has_fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(failures.begin(), failures.end(), has_fewer)->first;
}

void add_suspects(Conclusions& conclusions, const GrindFacts& grind, const FleetSource& fleet) {
  LazyFinder finder({&grind}, fleet);
  const std::vector<Variant>& variants = grind.spec.variants;
  int worst = 0;
  for (int index = 0; index < std::ssize(variants); ++index) {
    if (grind.total_of(index).failures() > grind.total_of(worst).failures()) worst = index;
    const auto name = variants.size() == 1 ? std::nullopt : std::optional(variants[index].name);
    SuspectConclusion found = finder.find(trials_by_agent(grind, index), {{&grind, index}}, {.variant = name});
    found.is_notable = could_show_suspects(found.agents) ||
                       (found.runs_left_out > 0 && grind.machines.size() > 1 && grind.total_of(index).failures() > 0);
    conclusions.suspects_by_variant.push_back(std::move(found));
  }
  conclusions.worst_variant = worst;
  for (size_t index = 0; index < std::min(grind.groups.size(), groups_explained); ++index) {
    const FailureGroup& group = grind.groups[index];
    const int variant = variant_with_most_of(group);
    SuspectConclusion found =
        finder.find(trials_by_agent(grind, variant, &group), {{&grind, variant}}, {.group_title = group.title});
    found.is_notable = grind.groups.size() > 1 && found.finding == Suspects::Finding::named;
    conclusions.suspects_by_group.push_back(std::move(found));
  }
}

std::vector<GrindId> grinds_in(std::initializer_list<const Arm*> arms) {
  std::set<GrindId> ids;
  for (const Arm* arm : arms) {
    for (const auto& source : arm->sources) ids.insert(source.first->record.id);
  }
  return {ids.begin(), ids.end()};
}

SuspectConclusion suspects_over(const Arm& baseline, GrindId grind, const FleetSource& fleet) {
  std::vector<const GrindFacts*> sources;
  sources.reserve(baseline.sources.size());
  for (const auto& source : baseline.sources) sources.push_back(source.first);
  const bool is_news = sources.size() > 1 || sources[0]->record.id != grind;
  SuspectConclusion found =
      LazyFinder(sources, fleet).find(baseline.agents, baseline.sources, {.grinds = grinds_in({&baseline})});
  found.is_notable = is_news && could_show_suspects(baseline.agents);
  return found;
}

std::vector<Comparison> comparisons_over(const Investigation& investigation, const Arm& baseline, GrindId grind) {
  const auto is_comparable = [&](const Arm& arm) {
    return &arm != &baseline && (!arm.build || arm.build == baseline.build);
  };
  const auto count =
      static_cast<int>(std::count_if(investigation.arms.begin(), investigation.arms.end(), is_comparable));
  std::vector<Comparison> comparisons;
  for (const Arm& arm : investigation.arms) {
    if (!is_comparable(arm)) continue;
    Comparison& found = comparisons.emplace_back(compare_across(grind, baseline, arm, count));
    found.grinds = grinds_in({&baseline, &arm});
    const bool is_ours = std::any_of(arm.sources.begin(), arm.sources.end(),
                                     [&](const auto& source) { return source.first->record.id == grind; });
    found.is_notable =
        is_ours && found.grinds.size() > 1 && sum_of(baseline.agents).failures + sum_of(arm.agents).failures > 0;
  }
  return comparisons;
}

InvestigationConclusion conclude_investigation(const GrindFacts& grind, const std::vector<GrindFacts>& members,
                                               const Investigation& investigation, const FleetSource& fleet) {
  const GrindId id = grind.record.id;
  InvestigationConclusion found;
  for (const GrindFacts& member : members) found.grinds.push_back(member.record.id);
  const std::vector<GrindId>& repeated = investigation.repeated_seeds;
  found.repeats_seeds = std::find(repeated.begin(), repeated.end(), id) != repeated.end();
  const Arm* baseline = investigation.baseline_for(grind);
  if (baseline == nullptr) return found;
  if (grind.build == id && baseline->build) found.unpinned_rerun_of = grind.rerun_of;
  found.suspects = suspects_over(*baseline, id, fleet);
  found.comparisons = comparisons_over(investigation, *baseline, id);
  return found;
}

// The grind and its investigation may both speak to a question, and by different tests. The answer is the one that has
// seen all of the variant's runs.
void keep_one_answer_each(Conclusions& conclusions, const GrindFacts& grind, const Investigation& investigation) {
  const GrindId id = grind.record.id;
  InvestigationConclusion& pooled = *conclusions.investigation;
  const Arm* baseline = investigation.baseline_for(grind);
  if (baseline == nullptr || baseline != investigation.arm_of(id, 0)) return;
  if (pooled.suspects->is_notable) conclusions.suspects_by_variant[0].is_notable = false;
  for (int variant = 1; variant < std::ssize(grind.spec.variants); ++variant) {
    const Arm* arm = investigation.arm_of(id, variant);
    Comparison& own = conclusions.comparisons[variant - 1];
    for (Comparison& over_all : pooled.comparisons) {
      if (arm == nullptr || over_all.variant != arm->name || !over_all.is_notable) continue;
      if (arm->sources.size() > 1 || own.obstacle) {
        own.is_notable = false;
        continue;
      }
      over_all = own;
      over_all.variant = arm->name;
      over_all.is_notable = false;
    }
  }
}

std::optional<Bursts> worst_bursts(const GrindFacts& grind) {
  std::optional<Bursts> worst;
  for (int variant = 0; variant < std::ssize(grind.spec.variants); ++variant) {
    std::optional<Bursts> bursts = bursts_in(grind, variant);
    if (bursts && (!worst || bursts->failures > worst->failures)) worst = std::move(bursts);
  }
  return worst;
}

// The most runs that were going at once on a machine where the variant failed, or where it ran at all.
int64_t widest(const GrindFacts& grind, int variant, bool where_it_failed) {
  int64_t width = 0;
  for (const auto& cell : grind.cells) {
    if (cell.variant == variant && (where_it_failed ? cell.counts.failures() : cell.counts.runs()) > 0)
      width = std::max(width, grind.width_on(grind.machines.at(cell.machine), variant));
  }
  return width;
}

std::optional<SharedDirectory> shared_directory_of(const GrindFacts& grind, const std::vector<GrindFacts>& members) {
  // Each run had its own order of cases, which is the likelier reason why only some failed.
  if (grind.spec.variants[0].shuffle) return std::nullopt;
  const Tally tally = grind.total_of(0);
  const int64_t slots = widest(grind, 0, true);
  if (!grind.spec.variants[0].workspace.shared || tally[Outcome::pass] == 0 || slots < 2) return std::nullopt;
  if (runs_take_turns(grind.spec, grind.spec.variants[0])) return std::nullopt;
  for (const GrindFacts& member : members) {
    for (int variant = 0; variant < std::ssize(member.spec.variants); ++variant) {
      if (widest(member, variant, false) == 1) return std::nullopt;
    }
  }
  return SharedDirectory{slots,
                         {.grind = grind.record.id, .parallel = 1, .same_build = !is_pinned(grind.spec.variants[0])}};
}

// Where nothing pins the build, the next runs add to these only if the user says that it has not changed. And they must
// be judged as these are.
void make_steps_add_up(Conclusions& conclusions, const GrindFacts& grind) {
  const std::string own_case = grind.is_seen_by_case ? grind.spec.test_case : "";
  const auto ask = [&](auto& conclusion) {
    if (!conclusion.step) return;
    conclusion.step->test_case = own_case;
    if (conclusion.is_notable && !is_pinned(grind.spec.variants[0])) conclusion.step->same_build = true;
  };
  if (conclusions.shared_directory) conclusions.shared_directory->step.test_case = own_case;
  std::for_each(conclusions.suspects_by_variant.begin(), conclusions.suspects_by_variant.end(), ask);
  std::for_each(conclusions.suspects_by_group.begin(), conclusions.suspects_by_group.end(), ask);
  std::for_each(conclusions.comparisons.begin(), conclusions.comparisons.end(), ask);
  if (!conclusions.investigation) return;
  InvestigationConclusion& investigation = *conclusions.investigation;
  if (investigation.suspects) ask(*investigation.suspects);
  std::for_each(investigation.comparisons.begin(), investigation.comparisons.end(), ask);
}

}  // namespace

Conclusions conclude(const GrindFacts& grind, const std::vector<GrindFacts>& members, const FleetSource& fleet) {
  Conclusions conclusions{.verdict = verdict_of(grind), .search = conclude_search(grind)};
  if (conclusions.search) return conclusions;
  add_suspects(conclusions, grind, fleet);
  for (int variant = 1; variant < std::ssize(grind.spec.variants); ++variant) {
    Comparison& found = conclusions.comparisons.emplace_back(compare_within(grind, variant));
    found.is_notable = grind.total_of(0).failures() + grind.total_of(variant).failures() > 0;
  }
  if (members.size() > 1) {
    const Investigation investigation = investigation_of(members);
    conclusions.investigation = conclude_investigation(grind, members, investigation, fleet);
    keep_one_answer_each(conclusions, grind, investigation);
  }
  conclusions.ladder = conclude_ladder(grind);
  conclusions.chaos = conclude_chaos(grind);
  conclusions.bursts = worst_bursts(grind);
  // The clean rungs of a ladder shared their directory just as much.
  const bool is_explained = conclusions.ladder && conclusions.ladder->finding == LadderConclusion::Finding::needs;
  const bool follows_condition = conclusions.chaos && !conclusions.chaos->named.empty();
  if (!is_explained && !follows_condition) conclusions.shared_directory = shared_directory_of(grind, members);
  if (grind.spec.test_case.empty() && grind.case_overview.total() > 1)
    conclusions.cases = {grind.case_overview, {grind.record.id}};
  if (!grind.groups.empty()) conclusions.commonest_failure = {grind.record.id, grind.groups[0].example};
  make_steps_add_up(conclusions, grind);
  return conclusions;
}

}  // namespace grinder
