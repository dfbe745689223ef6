#include "coordinator/analysis/conclusions.hpp"

#include <algorithm>
#include <set>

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

// Finds suspects among the machines of some grinds. Listing a fleet's explanations is costly, so that is done at most
// once, and only if it is needed.
class LazyFinder {
 public:
  LazyFinder(std::vector<const GrindFacts*> grinds, const FleetSource& fleet)
      : grinds_(std::move(grinds)), fleet_(fleet) {}

  SuspectConclusion find(const TrialsByAgent& agents, SuspectConclusion::Subject subject) {
    if (!could_show_suspects(agents)) return {.subject = std::move(subject), .agents = agents};
    // The advice is to rerun one of these grinds, since a rerun of another would add nothing to their evidence.
    if (!finder_) finder_.emplace(grinds_.back()->record.id, hosts_of(grinds_, fleet_()));
    SuspectConclusion found = finder_->find(agents);
    found.subject = std::move(subject);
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
    SuspectConclusion found = finder.find(trials_by_agent(grind, index), {.variant = name});
    found.is_notable = could_show_suspects(found.agents);
    conclusions.suspects_by_variant.push_back(std::move(found));
  }
  conclusions.worst_variant = worst;
  for (size_t index = 0; index < std::min(grind.groups.size(), groups_explained); ++index) {
    const FailureGroup& group = grind.groups[index];
    SuspectConclusion found =
        finder.find(trials_by_agent(grind, variant_with_most_of(group), &group), {.group_title = group.title});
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
  SuspectConclusion found = LazyFinder(sources, fleet).find(baseline.agents, {.grinds = grinds_in({&baseline})});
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
                                               const FleetSource& fleet) {
  const GrindId id = grind.record.id;
  const Investigation investigation = investigation_of(members);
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

// Where nothing pins the build, the next runs add to these only if the user says that it has not changed.
void ask_for_same_build(Conclusions& conclusions) {
  const auto ask = [](auto& conclusion) {
    if (conclusion.step && conclusion.is_notable) conclusion.step->same_build = true;
  };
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
  if (members.size() > 1) conclusions.investigation = conclude_investigation(grind, members, fleet);
  if (!is_pinned(grind.spec.variants[0])) ask_for_same_build(conclusions);
  return conclusions;
}

}  // namespace grinder
