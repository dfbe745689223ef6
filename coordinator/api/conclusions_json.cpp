#include "coordinator/api/conclusions_json.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/analysis/conclusions.hpp"

namespace grinder {
namespace {

constexpr size_t groups_explained = 10;

// One for each agent. If its labels changed between runs, it keeps those that it had throughout.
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

class Conclusions {
 public:
  Conclusions(const GrindFacts& grind, const std::function<std::vector<Machine>()>& fleet)
      : grind_(grind), fleet_(fleet) {}

  void add_own(Json& json) {
    json.set("search", shown(search_finding(grind_)));
    std::optional<SuspectFinder> finder;
    const bool is_search = grind_.spec.search.kind != Search::Kind::none;
    Json::Array variants = json["by_variant"].items();
    int worst = 0;
    for (int index = 0; index < std::ssize(variants); ++index) {
      if (grind_.total_of(index).failures() > grind_.total_of(worst).failures()) worst = index;
      const auto agents = trials_by_agent(grind_, index);
      const std::string subject = variants.size() == 1 ? "Failures" : "Failures of " + grind_.spec.variants[index].name;
      const Json found = is_search ? Json() : suspects(finder, {&grind_}, agents, subject);
      variants[index].set("suspects", is_telling(agents) ? shown(found) : found);
    }
    json.set("suspects", variants[worst]["suspects"]).set("by_variant", variants);

    Json::Array groups = json["groups"].items();
    for (size_t index = 0; index < groups.size(); ++index) {
      const Json found = is_search || index >= groups_explained ? Json() : group_suspects(finder, grind_.groups[index]);
      groups[index].set("suspects", groups.size() > 1 && found["finding"].text() == "named" ? shown(found) : found);
    }
    Json::Array comparisons = json["comparisons"].items();
    for (size_t index = 0; index < comparisons.size(); ++index) {
      const int variant = static_cast<int>(index) + 1;
      Json found = compare(evidence_within(grind_, variant));
      if (grind_.total_of(0).failures() + grind_.total_of(variant).failures() > 0) found = shown(found);
      for (const auto& [name, value] : found.members()) comparisons[index].set(name, value);
    }
    json.set("groups", groups).set("comparisons", comparisons);
  }

  Json pooled(const std::vector<GrindFacts>& members) {
    if (members.size() < 2 || grind_.spec.search.kind != Search::Kind::none) return {};
    const Investigation investigation = pool(members);
    const Arm* baseline = investigation.baseline_for(grind_);
    Json ids = Json::array();
    for (const GrindFacts& member : members) ids.push(member.record.id);
    Json json = Json::object({{"grinds", ids},
                              {"suspects", nullptr},
                              {"comparisons", Json::array()},
                              {"notes", notes_on(investigation, baseline)}});
    if (baseline == nullptr) return json;

    std::vector<const GrindFacts*> sources;
    sources.reserve(baseline->sources.size());
    for (const auto& source : baseline->sources) sources.push_back(source.first);
    std::optional<SuspectFinder> finder;
    const Json found = suspects(finder, sources, baseline->agents, "Over " + grinds_text({baseline}) + ", failures");
    const bool is_news = sources.size() > 1 || sources[0]->record.id != grind_.record.id;
    json.set("suspects", is_news && is_telling(baseline->agents) ? shown(found) : found);
    return json.set("comparisons", pooled_comparisons(investigation, *baseline));
  }

  Json list() const { return list_; }

 private:
  static bool is_telling(const std::map<std::string, Trials>& agents) {
    return agents.size() > 1 && sum_of(agents).failures > 0;
  }

  static std::string grinds_text(std::initializer_list<const Arm*> arms) {
    std::map<GrindId, std::string> ids;
    for (const Arm* arm : arms) {
      for (const auto& source : arm->sources) ids[source.first->record.id] = std::to_string(source.first->record.id);
    }
    Strings listed;
    for (const auto& [id, text] : ids) listed.push_back(text);
    return (ids.size() == 1 ? "grind " : "grinds ") + list_some(listed, 8);
  }

  // Lists the finding among the conclusions, and returns it.
  Json shown(Json finding, const std::string& prefix = "") {
    if (finding.is_null()) return finding;
    const std::string command = finding["command"].text();
    // The next runs add to these only if they are known to test the same build.
    const bool needs_promise = command.starts_with("grinder rerun") && !is_pinned(grind_.spec.variants[0]) &&
                               grind_.spec.search.kind == Search::Kind::none;
    if (needs_promise) finding.set("command", command + " --same-build");
    list_.push(with_words(Json::object(), prefix + finding["text"].text(), finding["command"].text()));
    return finding;
  }

  Json suspects(std::optional<SuspectFinder>& finder, const std::vector<const GrindFacts*>& grinds,
                const std::map<std::string, Trials>& agents, const std::string& subject) {
    if (!is_telling(agents)) return SuspectFinder(grind_.record.id, {}).find(agents, subject);
    // The advice is to rerun one of these grinds, since a rerun of another would add nothing to their evidence.
    if (!finder) finder.emplace(grinds.back()->record.id, hosts_of(grinds, fleet_()));
    return finder->find(agents, subject);
  }

  // In the variant that has most of its failures.
  Json group_suspects(std::optional<SuspectFinder>& finder, const FailureGroup& group) {
    std::map<int, int64_t> failures;
    for (const auto& cell : group.cells) failures[cell.variant] += cell.counts;
    const int variant = std::max_element(failures.begin(), failures.end(), [](const auto& a, const auto& b) {
                          return a.second < b.second;
                        })->first;
    return suspects(finder, {&grind_}, trials_by_agent(grind_, variant, &group),
                    fmt::format("Failures like \"{}\"", shortened(group.title, 60)));
  }

  Json pooled_comparisons(const Investigation& investigation, const Arm& baseline) {
    const auto is_comparable = [&](const Arm& arm) {
      return &arm != &baseline && (!arm.build || arm.build == baseline.build);
    };
    const auto count =
        static_cast<int>(std::count_if(investigation.arms.begin(), investigation.arms.end(), is_comparable));
    Json comparisons = Json::array();
    for (const Arm& arm : investigation.arms) {
      if (!is_comparable(arm)) continue;
      const Json found = compare(evidence_across(grind_.record.id, baseline, arm, count));
      const std::string sources = grinds_text({&baseline, &arm});
      const bool is_ours = std::any_of(arm.sources.begin(), arm.sources.end(),
                                       [&](const auto& source) { return source.first->record.id == grind_.record.id; });
      const bool is_news = is_ours && sources.starts_with("grinds") &&
                           sum_of(baseline.agents).failures + sum_of(arm.agents).failures > 0;
      comparisons.push(is_news ? shown(found, "Over " + sources + ": ") : found);
    }
    return comparisons;
  }

  Strings notes_on(const Investigation& investigation, const Arm* baseline) {
    Strings notes;
    const auto& repeated = investigation.repeated_seeds;
    if (std::find(repeated.begin(), repeated.end(), grind_.record.id) != repeated.end()) {
      notes.emplace_back("This grind repeats seeds, so its runs are not added to those of the others.");
    }
    if (grind_.rerun_of && grind_.build == grind_.record.id && baseline != nullptr && baseline->build) {
      notes.emplace_back(
          "Nothing pins this build, so its runs are not added to the earlier grinds'. If it is unchanged, say so: "
          "grinder rerun " +
          std::to_string(*grind_.rerun_of) + " --same-build");
    }
    for (const std::string& note : notes) shown(with_words(Json::object(), note));
    return notes;
  }

  const GrindFacts& grind_;
  const std::function<std::vector<Machine>()>& fleet_;
  Json list_ = Json::array();
};

}  // namespace

void add_conclusions(Json& json, const GrindFacts& grind, const std::vector<GrindFacts>& investigation,
                     const std::function<std::vector<Machine>()>& fleet) {
  Conclusions conclusions(grind, fleet);
  conclusions.add_own(json);
  json.set("investigation", conclusions.pooled(investigation));
  json.set("conclusions", conclusions.list());
}

}  // namespace grinder
