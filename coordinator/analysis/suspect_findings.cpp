#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/analysis/rates.hpp"

namespace grinder {
namespace {

std::string either(const Strings& explanations) {
  if (explanations.empty()) return "hosts that share no label";
  if (explanations.size() == 1) return explanations[0];
  return join({explanations.begin(), explanations.end() - 1}, ", ") + " or " + explanations.back();
}

}  // namespace

Json with_words(Json json, const std::string& text, const std::string& command) {
  json.set("text", text).set("command", command.empty() ? Json() : Json(command));
  return json;
}

Trials sum_of(const std::map<std::string, Trials>& agents) {
  Trials sum;
  for (const auto& [agent, trials] : agents) sum += trials;
  return sum;
}

std::string k_of_n(const Trials& trials) {
  return with_commas(trials.failures) + " of " + with_commas(trials.runs);
}

SuspectFinder::SuspectFinder(GrindId grind, std::vector<Machine> hosts)
    : grind_(grind), hosts_(std::move(hosts)), explanations_(hosts_) {}

// Facts that set every failing machine apart from some clean one. They are a lead, and no test stands behind them.
Json SuspectFinder::differing_facts(const std::vector<Trials>& results) const {
  std::map<std::string, std::array<std::set<std::string>, 2>> values;
  for (size_t host = 0; host < hosts_.size(); ++host) {
    if (results[host].runs == 0) continue;
    for (const auto& [fact, value] : hosts_[host].facts) values[fact][results[host].failures > 0 ? 1 : 0].insert(value);
  }
  Json facts = Json::array();
  for (const auto& [fact, sides] : values) {
    const std::set<std::string>& clean = sides[0];
    const std::set<std::string>& failing = sides[1];
    if (fact == "hostname" || clean.empty() || failing.empty() ||
        std::includes(failing.begin(), failing.end(), clean.begin(), clean.end()))
      continue;
    facts.push(Json::object({{"fact", fact},
                             {"failing", Strings(failing.begin(), failing.end())},
                             {"clean", Strings(clean.begin(), clean.end())}}));
  }
  return facts;
}

std::string SuspectFinder::named_text(const Suspects& suspects, const Trials& all) const {
  const Tie& tie = suspects.leaders[0];
  std::string text = fmt::format("follow {}: {} there, {} elsewhere.", either(tie.explanations), k_of_n(tie.inside),
                                 k_of_n({all.failures - tie.inside.failures, all.runs - tie.inside.runs}));
  if (tie.explanations.size() > 1 && suspects.next) {
    text += fmt::format(" These runs cannot tell those apart; runs on {} could.", hosts_[*suspects.next].name);
  } else if (tie.explanations.size() > 1) {
    text += fmt::format(
        " No known agent can tell those apart. It would take a new one that matches {}{}.", tie.explanations[0],
        tie.explanations[1] == quote_label(hosts_[tie.hosts[0]].name) ? "" : " but not " + tie.explanations[1]);
  }
  if (tie.has_label && tie.hosts.size() == 2) text += " On only two hosts that may be coincidence; try a third.";
  return text;
}

Json SuspectFinder::find(const std::map<std::string, Trials>& agents, const std::string& subject) const {
  std::vector<Trials> results;
  results.reserve(hosts_.size());
  for (const Machine& host : hosts_) results.push_back(agents.contains(host.name) ? agents.at(host.name) : Trials());
  const Trials all = sum_of(agents);
  Json json = Json::object({{"finding", "no_evidence"},
                            {"tie", Json::array()},
                            {"next", nullptr},
                            {"leaders", Json::array()},
                            {"facts", Json::array()}});
  if (all.failures == 0) return with_words(json, "No failure, so nothing to explain.");
  if (agents.size() < 2) return with_words(json, "It ran on one agent, which cannot show whether machines differ.");

  const Suspects suspects = explanations_.weigh(results);
  if (suspects.finding == Suspects::Finding::no_evidence) {
    return with_words(
        json,
        fmt::format("{} show no evidence that the {} agents differ ({} in all).", subject, agents.size(), k_of_n(all)),
        all.failures < 10 ? fmt::format("grinder rerun {} --each -n {}", grind_,
                                        std::min<int64_t>(100'000, 5 * all.runs / std::ssize(agents)))
                          : "");
  }
  Json leaders = Json::array();
  Strings leading;
  for (const Tie& tie : suspects.leaders) {
    if (tie.share < 0.01) break;
    leaders.push(Json::object({{"tie", tie.explanations}, {"share", tie.share}}));
    leading.push_back(fmt::format("{} ({})", either(tie.explanations), percent(std::min(0.999, tie.share))));
  }
  const bool is_named = suspects.finding == Suspects::Finding::named;
  json.set("finding", is_named ? "named" : "differ").set("leaders", leaders).set("facts", differing_facts(results));
  if (is_named) json.set("tie", suspects.leaders[0].explanations);
  std::string text =
      subject + " " +
      (is_named ? named_text(suspects, all)
                : "differ between agents, but no one explanation leads yet: " + join(leading, "; ") + ".");
  if (!is_named && suspects.leaders[0].explanations.empty() && suspects.leaders[0].share >= 0.95) {
    Strings failing;
    for (const auto& [agent, trials] : agents) {
      if (trials.failures > 0) failing.push_back(agent + " " + k_of_n(trials));
    }
    text = subject + " differ between agents, and follow no label: " + list_some(failing, 5) + ".";
  }
  Strings facts;
  for (const Json& fact : json["facts"].items()) {
    facts.push_back(fmt::format("{} {} (clean: {})", fact["fact"].text(), list_some(Field(fact["failing"]).texts(), 3),
                                list_some(Field(fact["clean"]).texts(), 3)));
  }
  if (!facts.empty()) text += " The failing machines have " + join(facts, "; ") + ".";
  if (!suspects.next) return with_words(json, text);
  const std::string& next = hosts_[*suspects.next].name;
  return with_words(json.set("next", next), text,
                    fmt::format("grinder rerun {} --on {}", grind_, shell_words({quote_label(next)})));
}

}  // namespace grinder
