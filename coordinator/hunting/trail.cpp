#include "coordinator/hunting/trail.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/statistics/exact_tests.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/model/label_expression.hpp"

namespace grinder {
namespace {

std::string counts_text(const Trials& trials) {
  return trials.runs == 0 ? "no run counted" : k_of_n(trials);
}

std::string answer_text(const Step& step, const Answer& answer) {
  constexpr size_t most_listed = 5;
  const StepResult& result = answer.result();
  if (result.search) return result.search->sentence;
  if (result.total.runs() == 0) return answer_without_verdict(result);
  std::vector<std::pair<int64_t, std::string>> parts;
  if (step.settings.size() > 1) {
    for (size_t index = 0; index < step.settings.size(); ++index)
      parts.emplace_back(answer.failures(index), step.settings[index].name + ": " + counts_text(answer.trials(index)));
  } else if (const TrialsByAgent agents = answer.by_agent(); agents.size() > 1 && answer.failures() > 0) {
    for (const auto& [agent, trials] : agents) parts.emplace_back(trials.failures, agent + ": " + counts_text(trials));
  }
  if (parts.empty()) return "It failed " + k_of_n(answer.trials()) + ".";
  std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.first > b.first; });
  Strings texts;
  for (size_t index = 0; index < std::min(parts.size(), most_listed); ++index) texts.push_back(parts[index].second);
  if (parts.size() > most_listed) texts.push_back(fmt::format("and {} more", parts.size() - most_listed));
  return "Failures: " + join(texts, "; ") + ".";
}

}  // namespace

const Sightings& sightings_of(const StepResult& result, const std::string& test_case) {
  const auto own = std::find_if(result.cases.begin(), result.cases.end(),
                                [&](const Sightings& one) { return one.test_case == test_case; });
  return own == result.cases.end() ? result.whole : *own;
}

int64_t runs_to_tell(double higher, double lower) {
  const double mean = (higher + lower) / 2;
  const double gap = std::max(higher - lower, 1e-6);
  return std::llround(std::clamp(36 * mean * (1 - mean) / (gap * gap), 8.0, 1e6));
}

int64_t runs_for(double failures, double rate, int64_t least) {
  return std::max<int64_t>(least, std::llround(std::min(failures / std::max(rate, 1e-6), 1e6)));
}

Answer::Answer(const StepResult& result, const Sightings& sightings, const std::optional<Quarry>& quarry)
    : result_(&result), sightings_(&sightings) {
  for (const FailureKind& kind : sightings.kinds) {
    if (!quarry || kind.is_same_as(quarry->kind)) signatures_.push_back(kind.signature);
  }
}

TrialsByAgent Answer::by_agent(size_t setting) const {
  if (setting >= sightings_->settings.size()) return {};
  const SettingResult& own = sightings_->settings[setting];
  TrialsByAgent agents;
  for (const auto& [agent, trials] : own.agents) {
    if (trials.runs > 0) agents[agent].runs = trials.runs;
  }
  for (const std::string& signature : signatures_) {
    if (!own.by_signature.contains(signature)) continue;
    for (const auto& [agent, failures] : own.by_signature.at(signature)) agents[agent].failures += failures;
  }
  return agents;
}

double Answer::yield(size_t setting) const {
  const Trials all = trials(setting);
  if (all.failures == 0) return 0;
  return static_cast<double>(all.failures) / static_cast<double>(all.runs + sightings_->settings[setting].uncounted);
}

std::vector<FailingRun> Answer::failing_runs(size_t setting) const {
  std::vector<FailingRun> runs;
  for (const FailingRun& run : sightings_->failing_runs) {
    if (run.setting == setting && std::count(signatures_.begin(), signatures_.end(), run.signature) > 0)
      runs.push_back(run);
  }
  return runs;
}

double Answer::chance_of_excess(size_t setting, size_t other) const {
  TrialsByAgent others = by_agent(other);
  std::vector<HostComparison> hosts;
  for (const auto& [agent, trials] : by_agent(setting)) hosts.push_back({others[agent], trials});
  return test_within_hosts(hosts).value_or(Tails()).higher;
}

double Trail::lanes() const {
  const auto agents = static_cast<double>(std::max<size_t>(1, focus_.empty() ? known_agents_ : focus_.size()));
  const double lanes = agents * static_cast<double>(conditions.company ? goal.width : 1);
  return goal.base["max_parallel"].is_null() ? lanes : std::min(lanes, goal.base["max_parallel"].number());
}

int64_t Trail::runs_in(double share, double lanes) const {
  const double by_time = share * std::max(time_left(), 0.0) * lanes / std::max(pace_, 1e-3);
  return static_cast<int64_t>(
      std::min(by_time, share * static_cast<double>(std::max<int64_t>(goal.most_runs - found.runs, 0))));
}

bool Trail::affords(int64_t runs, double share, const std::string& purpose) {
  if (has_time_for(runs, share)) return true;
  note_lack_of_time(purpose);
  return false;
}

void Trail::note_lack_of_time(const std::string& purpose) {
  found.ran_out_of_time = true;
  if (std::count(found.left_undone.begin(), found.left_undone.end(), purpose) == 0)
    found.left_undone.push_back(purpose);
}

Step Trail::sized(std::string question, std::vector<Setting> settings, int64_t runs, double share) const {
  Step step{.question = std::move(question),
            .settings = std::move(settings),
            .runs = std::max<int64_t>(runs, 1),
            .stop = {.seconds = std::ceil(std::max(share * time_left(), 1.0))},
            .test_case = found.test_case,
            .items = items};
  step.timeout = limit_for(step.settings.back().conditions);
  return step;
}

Step Trail::step(std::string question, std::vector<Setting> settings, int64_t wanted, double share) const {
  const int64_t affordable = runs_in(share, lanes()) / std::ssize(settings);
  Step step = sized(std::move(question), std::move(settings), std::min(wanted, affordable), share);
  Strings labels;
  for (const std::string& agent : focus_) labels.push_back(quote_label(agent));
  step.on = join(labels, " || ");
  return step;
}

Step Trail::step_everywhere(std::string question, Conditions conditions, int64_t wanted, double share) const {
  const auto agents = static_cast<int64_t>(std::max<size_t>(1, known_agents_));
  const int64_t affordable =
      runs_in(share, static_cast<double>(agents * (conditions.company ? goal.width : 1))) / agents;
  Step step = sized(std::move(question), {{"", std::move(conditions)}}, std::min(wanted, affordable), share);
  step.each = agents > 1;
  return step;
}

Answer Trail::seen_again(const StepResult& result) const {
  return {result, sightings_of(result, found.test_case), found.quarry};
}

Answer Trail::ask(const Step& step) {
  if (history_.size() == results_.size()) throw Unanswered(step);
  const StepResult& result = results_[history_.size()];
  history_.emplace_back(step, &result);
  found.seconds += result.seconds;
  found.runs += result.runs;
  const Conditions& last = step.settings.back().conditions;
  const bool is_typical =
      last.tool.empty() && (step.timeout == limit_for(last) || result.total[Outcome::timeout] == 0 || pace_ == 0);
  if (result.pace > 0 && is_typical) pace_ = result.pace;
  for (const Machine& machine : result.machines) {
    const auto is_known = [&](const Machine& known) { return known.name == machine.name; };
    if (std::none_of(machines_.begin(), machines_.end(), is_known)) machines_.push_back(machine);
  }
  known_agents_ = std::max(known_agents_, result.machines.size());
  Answer answer = seen_again(result);
  found.steps.push_back({result.id, step.question, answer_text(step, answer)});
  return answer;
}

void Trail::focus_on(const Strings& agents) {
  const auto lasting = std::span(goal.machines).first(goal.agents);
  const auto is_lasting = [&](const std::string& name) {
    return std::any_of(lasting.begin(), lasting.end(), [&](const Machine& machine) { return machine.name == name; });
  };
  // A pool's agent may be gone by the next step, and its successor has another name.
  focus_ =
      std::all_of(agents.begin(), agents.end(), is_lasting) && agents.size() < machines_.size() ? agents : Strings();
}

void Trail::set_limits(Seconds slowest) {
  const Json& own = goal.base["timeout"];
  const Seconds most = own.is_null() ? default_timeout : own.number();
  const auto below_most = [most](Seconds limit) {
    return limit < most ? std::optional(std::ceil(limit * 2) / 2) : std::nullopt;
  };
  patient_limit_ = own.is_null() ? below_most(std::max(8.0, 30 * slowest)) : std::nullopt;
  hasty_limit_ = below_most(std::max(1.0, 10 * slowest));
}

std::optional<Seconds> Trail::limit_for(const Conditions& conditions) const {
  const bool may_hang = !found.quarry || found.quarry->kind.is_timeout;
  // Valgrind and some JVM flags slow a run down many times over.
  if (!conditions.tool.empty() || (!conditions.jit.empty() && !may_hang)) return std::nullopt;
  return conditions.is_provoked() && may_hang && conditions.jit.empty() ? hasty_limit_ : patient_limit_;
}

}  // namespace grinder
