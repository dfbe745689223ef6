#include <algorithm>
#include <cmath>
#include <set>

#include "coordinator/hunting/hunt_sentences.hpp"
#include "coordinator/hunting/stages.hpp"
#include "coordinator/steps/resemblance.hpp"

namespace grinder {
namespace {

std::string_view program_name(std::string_view word) {
  word = word.substr(word.rfind('/') + 1);
  return word.substr(0, word.find_last_not_of("0123456789.") + 1);
}

bool names_a_jvm(const Json& spec) {
  for (const std::string& argument : spec["command"].texts()) {
    for (const std::string_view word : split(argument, ' ')) {
      if (word == "{{jit}}" || is_among(program_name(word), "java jtreg mvn mvnw gradle gradlew ant")) return true;
    }
  }
  return !spec["harness"].is_null() || !spec["jit"].is_null();
}

// Under Valgrind an interpreter would only report on itself.
bool names_a_native_program(const Json& spec) {
  const std::string program = spec["command"].texts().at(0);
  const std::string_view name = program_name(program);
  return !is_among(
             name,
             "sh bash dash zsh env make ctest python pytest tox node npm npx yarn jest vitest mocha ruby rspec bundle "
             "perl prove php phpunit go cargo dotnet bats") &&
         !is_among(name.substr(name.rfind('.') + 1), "sh py js mjs rb pl php") && spec["tool"].is_null();
}

bool is_wanted(const HuntGoal& goal, const FailureKind& kind, const std::string& test_case) {
  if (goal.failure && !kind.is_same_as(*goal.failure)) return false;
  if (goal.like.empty()) return true;
  if (goal.like_cases.empty() || test_case.empty()) return shows_failure(goal.like, kind);
  return std::count(goal.like_cases.begin(), goal.like_cases.end(), test_case) > 0;
}

struct Candidate {
  std::string test_case;
  FailureKind kind;
};

// In a suite, a flaky case comes before a broken one, and either before a failure of the run as a whole.
std::optional<Candidate> wanted_failure(const Trail& trail, const StepResult& result, size_t setting) {
  std::vector<const Sightings*> views;
  views.reserve(result.cases.size() + 1);
  for (const Sightings& view : result.cases) views.push_back(&view);
  views.push_back(&result.whole);
  for (const Sightings* view : views) {
    const std::string& test_case = view->test_case.empty() ? trail.found.test_case : view->test_case;
    for (const FailureKind& kind : view->kinds) {
      if (view->settings.at(setting).by_signature.contains(kind.signature) && is_wanted(trail.goal, kind, test_case))
        return Candidate{test_case, kind};
    }
  }
  return std::nullopt;
}

Sighting take_up(Trail& trail, const Candidate& candidate, const Step& step, const StepResult& result, size_t setting) {
  trail.found.test_case = candidate.test_case;
  trail.found.quarry = {candidate.kind, result.id};
  trail.conditions = step.settings[setting].conditions;
  trail.rate = trail.seen_again(result).yield(setting);
  return {&result, setting};
}

struct Attempt {
  std::string question;
  Approach approach = Approach::plainly;
  Conditions conditions;
  int64_t runs = 0;
  Seconds seconds = 0;  // Unless a dozen runs take longer.
  double share = 0;
};

class Reproduction {
 public:
  Reproduction(Trail& trail, const TestTraits& test)
      : trail_(trail),
        test_(test),
        may_stop_early_(!test.always_failed || !test.is_suite || !trail.found.test_case.empty()) {}

  std::optional<Sighting> round(double scale) {
    Conditions mild;
    const auto shuffled = [&] {
      Conditions conditions = mild;
      conditions.shuffle = true;
      return attempt({"Does it fail with its cases shuffled?", Approach::shuffled, conditions, 40, 10, 0.25}, scale);
    };
    const bool shuffles_first = test_.is_suite && trail_.goal.failed_shuffled;
    if (auto seen = shuffles_first ? shuffled() : std::nullopt) return seen;
    if (auto seen = attempt({"Does it fail by itself?", Approach::plainly, mild, 400, 10, 0.2}, scale)) return seen;
    if (trail_.goal.width > 1) {
      mild.company = true;
      if (auto seen =
              attempt({"Does it fail beside copies of itself?", Approach::in_company, mild, 100, 3, 0.1}, scale))
        return seen;
    }
    if (auto seen = test_.is_suite && !shuffles_first ? shuffled() : std::nullopt) return seen;
    Conditions chaotic = mild;
    chaotic.chaos = trail_.goal.chaos;
    if (auto seen = attempt({"Does it fail under chaos?", Approach::under_chaos, chaotic, 600, 40, 0.5}, scale))
      return seen;
    if (!test_.is_java) return std::nullopt;
    // Each of the two JVMs ignores the other's -XX flags, and both take these.
    mild.jit = {"-Xbatch", "-XX:-TieredCompilation"};
    return attempt({"Does it fail when the JVM compiles eagerly?", Approach::eager_compilation, mild, 40, 10, 0.2},
                   scale);
  }

  bool can_go_on() const { return impossible_.size() < 2 || !impossible_.contains(Approach::plainly); }

 private:
  std::optional<Sighting> attempt(const Attempt& way, double scale) {
    if (impossible_.contains(way.approach)) return std::nullopt;
    const std::string purpose = "run it " + approach_text(way.approach);
    const bool is_new = !trail_.found.tried.contains(way.approach);
    if (!(is_new ? trail_.affords(1, way.share, purpose) : trail_.has_time_for(1, way.share))) return std::nullopt;
    const auto agents = static_cast<double>(std::max<size_t>(1, trail_.goal.agents));
    const double runs = std::min(static_cast<double>(way.runs) * scale / std::sqrt(agents), 1e6);
    Step step = trail_.step_everywhere(way.question, way.conditions, std::llround(runs), way.share);
    step.stop.seconds = std::min(*step.stop.seconds, std::ceil(scale * std::max(way.seconds, 12 * trail_.pace())));
    if (may_stop_early_) step.stop.failures = 1;
    const StepResult& result = trail_.ask(step).result();
    if (const auto candidate = wanted_failure(trail_, result, 0)) return take_up(trail_, *candidate, step, result, 0);
    if (result.total.runs() == 0) {
      impossible_.insert(way.approach);
      trail_.found.left_undone.push_back(purpose + ", which gave no verdict" +
                                         (result.problem.empty() ? "" : " (" + result.problem + ")"));
      return std::nullopt;
    }
    trail_.found.tried[way.approach] += result.total.runs();
    // A failure of another kind has cut it short.
    if (result.total.failures() > 0 && std::exchange(may_stop_early_, false)) return attempt(way, scale);
    return std::nullopt;
  }

  Trail& trail_;
  TestTraits test_;
  bool may_stop_early_;
  std::set<Approach> impossible_;
};

Strings agents_with_failures(const TrialsByAgent& agents) {
  Strings names;
  for (const auto& [agent, trials] : agents) {
    if (trials.failures > 0) names.push_back(agent);
  }
  return names;
}

}  // namespace

std::optional<TestTraits> first_look(Trail& trail) {
  Step step = trail.step("Does it run, and how long does it take?", {{"", {}}}, 3, 1);
  step.stop.passes = 1;
  const Seconds own_limit =
      trail.goal.base["timeout"].is_null() ? default_timeout : trail.goal.base["timeout"].number();
  const Seconds first_limit = std::ceil(std::max({trail.goal.budget / 10, 10 * trail.goal.known_slowest, 5.0}));
  if (first_limit < own_limit) step.timeout = first_limit;
  const StepResult* result = &trail.ask(step).result();
  if (step.timeout && result->total.runs() > 0 && result->total.runs() == result->total[Outcome::timeout]) {
    step = trail.step("Does it end if it is given longer?", {{"", {}}}, 1, 1);
    result = &trail.ask(step).result();
  }
  if (result->total.runs() == 0) {
    trail.found.problem = result->problem;
    return std::nullopt;
  }
  if (result->slowest_pass > 0) trail.set_limits(std::max(result->slowest_pass, trail.goal.known_slowest));
  const bool is_java = result->shows_java || names_a_jvm(trail.goal.base);
  return TestTraits{.is_suite = result->case_count > 1 && !trail.goal.base["alone"].flag(),
                    .is_java = is_java,
                    .is_native = !is_java && names_a_native_program(trail.goal.base),
                    .always_failed = result->total[Outcome::pass] == 0};
}

std::optional<Sighting> reproduce(Trail& trail, const TestTraits& test) {
  // In a suite, a few more runs may show a flaky case behind a broken one.
  if (const auto& [step, result] = trail.history().back();
      step.settings[0].conditions.is_plain() && (!test.is_suite || !trail.has_time_for(3, 0.2))) {
    if (const auto candidate = wanted_failure(trail, *result, 0)) return take_up(trail, *candidate, step, *result, 0);
  }
  Reproduction reproduction(trail, test);
  for (double scale = 1; trail.time_left() > 0.05 * trail.goal.budget && reproduction.can_go_on(); scale *= 3) {
    const size_t steps = trail.history().size();
    if (auto seen = reproduction.round(scale)) return seen;
    if (trail.history().size() == steps || scale > 1e6) break;
  }
  return other_plain_failure(trail);
}

std::optional<Sighting> other_plain_failure(Trail& trail) {
  std::optional<Sighting> seen;
  std::optional<Candidate> first;
  const Step* its_step = nullptr;
  for (const auto& [step, result] : trail.history()) {
    for (size_t setting = 0; setting < step.settings.size() && result->total.runs() > 0; ++setting) {
      Conditions conditions = step.settings[setting].conditions;
      conditions.company = false;
      if (!conditions.is_plain() || step.kind != Step::Kind::runs || step.run_seed) continue;
      if (trail.found.quarry && trail.seen_again(*result).failures(setting) > 0) return std::nullopt;
      const auto candidate = first ? std::nullopt : wanted_failure(trail, *result, setting);
      // Beside chaos, plain runs share its short time limit.
      if (!candidate || (candidate->kind.is_timeout && step.settings.size() > 1)) continue;
      first = candidate;
      its_step = &step;
      seen = {result, setting};
    }
  }
  if (first) take_up(trail, *first, *its_step, *seen->result, seen->setting);
  return seen;
}

void try_plainly_again(Trail& trail) {
  constexpr int64_t enough = 300;
  const auto& tried = trail.found.tried;
  const auto plain = tried.find(Approach::plainly);
  if (plain == tried.end() || plain->second >= enough || !trail.has_time_for(1, 0.2)) return;
  Step step = trail.step("Does it fail by itself, given more runs?", {{"", {}}}, enough - plain->second, 0.2);
  step.stop = {.failures = 1, .seconds = std::min(*step.stop.seconds, std::ceil(std::max(15.0, 12 * trail.pace())))};
  trail.ask(step);
}

std::vector<FailingRun> gather(Trail& trail, const Sighting& first) {
  const Answer seen = trail.seen_again(*first.result);
  std::vector<FailingRun> failing = seen.failing_runs(first.setting);
  trail.focus_on(agents_with_failures(seen.by_agent(first.setting)));
  // Provoked failures and hangs are costly, and a few show which conditions to try.
  const int64_t enough = trail.found.quarry->kind.is_timeout ? 4
                         : !trail.conditions.is_provoked()   ? 10
                         : trail.has_slow_runs()             ? 4
                                                             : 6;
  const int64_t wanted = enough - seen.failures(first.setting);
  // A plain failure may have been a stroke of luck, and chaos may bring the next ones much sooner.
  const int64_t most_runs = trail.conditions.is_provoked() ? INT64_MAX : 1000;
  if (wanted <= 0 || !trail.has_time_for(2, 0.25)) return failing;
  Step step = trail.step("How does it fail when it is run again there?", {{"", trail.conditions}},
                         std::min(runs_for(100, trail.rate, 20), most_runs), 0.25);
  if (step.on.empty()) step.question = "Does it fail in that way again?";
  step.stop.failures = wanted;
  const StepResult& result = trail.ask(step).result();
  // The first failure may have been a stray one.
  const auto commonest = wanted_failure(trail, result, 0);
  if (commonest && commonest->test_case == trail.found.test_case &&
      3 * (trail.seen_again(result).failures() + 1) <= result.total.failures()) {
    trail.found.quarry = {commonest->kind, result.id};
    failing.clear();
  }
  const Answer answer = trail.seen_again(result);
  const Trials trials = answer.trials();
  trail.rate = trials.failures > 0 ? answer.yield() : std::min(trail.rate, 1.0 / static_cast<double>(trials.runs + 1));
  for (FailingRun& run : answer.failing_runs()) failing.push_back(std::move(run));
  return failing;
}

}  // namespace grinder
