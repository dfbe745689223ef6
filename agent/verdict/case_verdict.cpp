#include "agent/verdict/case_verdict.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "schema/reports/case_matching.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// What the run showed of all its cases stays.
void replace_verdict(Judgement& judgement, Judgement verdict) {
  verdict.reason = shortened(printable(verdict.reason), max_reason_bytes);
  verdict.tests = std::move(judgement.tests);
  verdict.cases = std::move(judgement.cases);
  verdict.warnings.insert(verdict.warnings.end(), judgement.warnings.begin(), judgement.warnings.end());
  judgement = std::move(verdict);
}

Judgement no_verdict(Outcome outcome, std::string reason) {
  return {.outcome = outcome, .reason = std::move(reason)};
}

class CaseJudge {
 public:
  CaseJudge(const Evidence& evidence, const std::vector<RunCase>& cases, const Judgement& whole)
      : evidence_(evidence), question_(evidence.question), cases_(cases), whole_(whole) {
    for (const RunCase& test : cases) names_.push_back(test.name);
    for (const ListedCase& test : evidence.cases.listed) names_.push_back(test.name);
    match_ = match_case(question_.name, names_);
    // Go names a package only after its last case.
    for (const RunCase& test : cases) {
      if (!match_.name && test.is_unfinished() && test.record->suite.empty() &&
          question_.name.ends_with("." + test.name))
        match_.name = test.name;
    }
    for (const RunCase& test : cases) {
      if (test.name == match_.name) starts_.push_back(&test);
    }
  }

  Judgement verdict() const {
    if (!question_.problem.empty()) {
      Judgement verdict = no_verdict(Outcome::empty, question_.problem);
      verdict.test_is_missing = question_.is_missing && !is_failure(whole_.outcome);
      return verdict;
    }
    if (starts_.empty()) return not_reached();
    if (auto wrong = question_.selected.empty() ? std::nullopt : wrong_selection()) return *wrong;
    if (const RunCase* failed = start_that(CaseResult::failed)) return failure_of_case(evidence_, *failed);
    const RunCase* retried = start_that(CaseResult::retried);
    if (retried != nullptr && !evidence_.allows_retries) return failure_of_case(evidence_, *retried);
    if (retried == nullptr && start_that(CaseResult::passed) == nullptr)
      return no_verdict(Outcome::empty, *match_.name + " was skipped");
    return after_pass();
  }

 private:
  const RunCase* start_that(CaseResult result) const {
    const auto found =
        std::find_if(starts_.begin(), starts_.end(), [&](const RunCase* test) { return test->result == result; });
    return found == starts_.end() ? nullptr : *found;
  }

  bool has_ended_early() const {
    return evidence_.signal || evidence_.limit != Limit::none ||
           std::any_of(cases_.begin(), cases_.end(), [](const RunCase& test) { return test.is_unfinished(); });
  }

  Judgement whole_verdict() const {
    return {whole_.outcome, whole_.reason, whole_.signature, whole_.title, whole_.alias, whole_.message};
  }

  // Without -test.v, a compiled Go test names only the cases that fail, and ends with one word.
  bool may_be_quiet_go_program() const {
    static const Pattern passed{R"(^PASS\n(?:coverage: .*\n)?\z)"};
    static const Pattern failed{R"(^--- FAIL: (?s:.*)^FAIL\n(?:coverage: .*\n)?\z)"};
    return whole_.outcome == Outcome::pass ? passed.found_in(evidence_.log) : failed.found_in(evidence_.log);
  }

  Judgement not_reached() const {
    if (whole_.outcome == Outcome::error || !evidence_.output.runners.why_cached().empty())
      return no_verdict(whole_.outcome == Outcome::error ? Outcome::error : Outcome::empty,
                        whole_.outcome == Outcome::error ? whole_.reason : evidence_.output.runners.why_cached());
    if (evidence_.cases.is_cut) return no_verdict(Outcome::error, "the run has too many test cases to follow");
    // Nothing else was to run, so whatever brought the runner down did so during this case.
    const bool ran_alone = question_.start_may_not_show && question_.selected.size() == 1;
    if (ran_alone && is_failure(whole_.outcome) && (has_ended_early() || evidence_.output.runners.tests_failed()))
      return whole_verdict();

    if (names_.empty() && may_be_quiet_go_program()) {
      return no_verdict(
          Outcome::empty,
          "the run showed no test cases; add -test.v to a compiled Go test, -v to go test, or else --report");
    }
    const std::string never = "the run never reached " + match_.name.value_or(question_.name);
    const std::string why = is_failure(whole_.outcome) ? whole_.title : whole_.reason;
    if (match_.name || (names_.empty() && !why.empty()))
      return no_verdict(Outcome::empty, why.empty() ? never : never + ": " + why);
    if (names_.empty())
      return no_verdict(Outcome::empty, "the run showed no test cases; if its runner is not a known one, add --report");
    const std::string unknown = why_no_case(question_.name, match_);
    if (match_.is_ambiguous) return no_verdict(Outcome::empty, unknown);
    if (has_ended_early() && !evidence_.cases.is_complete)
      return no_verdict(Outcome::empty, never + ": " + why + ". Of those that it did reach, " + unknown);
    const bool is_missing = evidence_.cases.is_complete || whole_.outcome == Outcome::pass;
    const bool may_have_stopped = !is_missing && is_failure(whole_.outcome);
    Judgement verdict =
        no_verdict(Outcome::empty, unknown + (may_have_stopped ? ". Or a failure kept the run from it" : ""));
    verdict.test_is_missing = is_missing;
    return verdict;
  }

  // The selected cases by their full names, without those that the runner starts by itself on the way to another.
  Strings expected_cases() const {
    const std::unordered_set<std::string_view> known(names_.begin(), names_.end());
    Strings expected;
    for (const std::string& name : question_.selected)
      expected.push_back(known.contains(name) || known.size() > 1000 ? name
                                                                     : match_case(name, names_).name.value_or(name));
    expected.back() = *match_.name;
    return expected;
  }

  // Go's selector knows no packages, and runs a subtest within its parents.
  std::unordered_set<std::string_view> entailed_cases(
      const std::unordered_map<std::string_view, size_t>& places) const {
    std::unordered_set<std::string_view> ids;
    std::unordered_set<std::string_view> parents;
    const auto id_of = [](const RunCase& test) {
      return test.record == nullptr ? "" : std::string_view(test.record->id);
    };
    const auto for_each_parent = [](std::string_view id, const auto& visit) {
      for (size_t end = id.find('/'); end != std::string_view::npos; end = id.find('/', end + 1))
        visit(id.substr(0, end));
    };
    for (const RunCase& test : cases_) {
      if (!places.contains(test.name)) continue;
      ids.insert(id_of(test));
      for_each_parent(id_of(test), [&](std::string_view parent) { parents.insert(parent); });
    }
    std::unordered_set<std::string_view> entailed;
    for (const RunCase& test : cases_) {
      bool is_entailed = ids.contains(id_of(test)) || parents.contains(id_of(test));
      for_each_parent(id_of(test), [&](std::string_view parent) { is_entailed = is_entailed || ids.contains(parent); });
      if (is_entailed) entailed.insert(test.name);
    }
    return entailed;
  }

  std::optional<Judgement> wrong_selection() const {
    const Strings expected = expected_cases();
    std::unordered_map<std::string_view, size_t> places;
    for (const std::string& name : expected) places.try_emplace(name, places.size());
    const auto entailed = question_.entailed == Entailed::parents_and_subtests ? entailed_cases(places)
                                                                               : std::unordered_set<std::string_view>();
    Strings others;
    std::unordered_set<std::string_view> started;
    const RunCase* latest = nullptr;
    std::string disorder;
    for (const RunCase& test : cases_) {
      if (!started.insert(test.name).second || test.result == CaseResult::skipped) continue;
      if (!places.contains(test.name)) {
        if (!entailed.contains(test.name) && question_.entailed != Entailed::fixtures) others.push_back(test.name);
        continue;
      }
      if (latest != nullptr && places.at(test.name) < places.at(latest->name) && disorder.empty())
        disorder = "the runner cannot be given this order: it ran " + latest->name + " before " + test.name;
      latest = &test;
    }
    if (!others.empty()) {
      const std::string what = expected.size() == 1 ? *match_.name + " did not run alone" : "not only those cases ran";
      return no_verdict(Outcome::error, what + ": the command also ran " + list_some(others, 3) +
                                            ". Narrow the command, or give it the runner's selector with {{case}}");
    }
    for (const std::string& name : expected) {
      if (!started.contains(name)) return no_verdict(Outcome::empty, name + " did not run before " + *match_.name);
    }
    return disorder.empty() ? std::nullopt : std::optional(no_verdict(Outcome::error, disorder));
  }

  Judgement after_pass() const {
    const OutputFindings& output = evidence_.output;
    if (starts_.front()->record == nullptr && !output.runners.why_cached().empty())
      return no_verdict(Outcome::empty, output.runners.why_cached());
    Judgement verdict{.outcome = Outcome::pass};
    if (!output.tool_finding.empty() || output.forbidden) {
      if (question_.selected.size() == 1 && is_failure(whole_.outcome)) return whole_verdict();
      verdict.warnings.emplace_back(
          "A sanitizer, Valgrind or --fail-on found something in a run whose case passed. Add --alone to count that.");
    }
    return output.missing ? no_verdict(Outcome::empty, "no output matches --require " + *output.missing) : verdict;
  }

  const Evidence& evidence_;
  const CaseQuestion& question_;
  const std::vector<RunCase>& cases_;
  const Judgement& whole_;
  std::vector<std::string_view> names_;
  CaseMatch match_;
  std::vector<const RunCase*> starts_;
};

}  // namespace

void judge_by_case(const Evidence& evidence, const std::vector<RunCase>& cases, Judgement& judgement) {
  replace_verdict(judgement, CaseJudge(evidence, cases, judgement).verdict());
}

void check_shuffled(const Evidence& evidence, Judgement& judgement) {
  const bool has_verdict = judgement.outcome == Outcome::pass || is_failure(judgement.outcome);
  if (!evidence.question.is_shuffled || evidence.cases.was_shuffled || !has_verdict) return;
  const std::string failure = judgement.outcome == Outcome::pass ? "" : " (" + judgement.reason + ")";
  replace_verdict(judgement, no_verdict(Outcome::error, "no runner shuffled the run's cases" + failure +
                                                            ". grinder can shuffle those of pytest, GoogleTest, "
                                                            "go test, jest, vitest and mocha"));
  judgement.cases.clear();
}

}  // namespace grinder
