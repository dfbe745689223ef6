#include "agent/test_runners/sections.hpp"

// pytest, with xdist, pytest-timeout, pytest-rerunfailures, pytest-retry and flaky.
namespace grinder::runners::pytest {
namespace {

// A worker of xdist writes its last words in pieces, and its parent's output may come between them.
std::string unwrap_log(std::string log) {
  static const Pattern interrupted{
      R"(Fatal Python error: ([=.](?:.*\n){0,20}?.*?)(Aborted|Segmentation fault|Bus error|Illegal instruction)\n)"};
  if (log.find("Fatal Python error: ") == std::string::npos) return log;
  return interrupted.replaced(std::move(log), "\\1\nFatal Python error: \\2\n");
}

FailedCases failed_cases(std::string_view log) {
  static const Pattern failures{R"(^=+ (?:FAILURES|ERRORS) =+\n)"};
  static const Pattern heading{
      R"(^_{3,} (?:ERROR (?:at \w+ of|collecting) )?(.+) _{3,}\n|^_{1,2} ([^_].{60,}) _{1,2}\n)"};
  static const Pattern end{R"(^(?:={3,} .* ={3,}|-{3,} Captured .*)$)"};
  static const Pattern summary{R"(^(?:FAILED|ERROR) (\S+::.+?|\S+\.py)(?: - (.*))?$)"};
  static const Pattern timed_out{R"(^~+ Stack of MainThread .*\n)"};
  static const Pattern gave_up{R"(^!+ _pytest\.outcomes\.Exit: (.*?) !+$)"};
  static const Pattern crashed_worker{R"(worker '\w+' crashed while running '(.*)')"};
  const std::string_view details = text_after(failures, log);
  FailedCases cases = cases_under(heading, end, details);
  for (FailedCase& test : cases) {
    if (const Match crash = crashed_worker.first_in(test.output))
      test = {crash.text(1), crash.text(0), "worker crashed"};
  }
  if (!cases.empty()) return cases;
  // With --tb=line or --tb=no there are no sections.
  for (const Match& line : matches_of(summary, log))
    cases.push_back({line.text(1), std::string(first_line_of(text_before(end, details))) + "\n" + line.text(2)});
  if (const Match exit = gave_up.first_in(log); exit && cases.empty())
    cases.push_back({"", exit.text(1), "pytest.exit"});
  if (const Match stack = timed_out.first_in(log); stack && cases.empty())
    cases.push_back({"", std::string(stack.after), "Timeout"});
  return cases;
}

// A traceback as pytest prints it, in its long or its short form.
MaybeCause traceback(std::string_view text) {
  static const Pattern explanation{R"(^E   +(?:([\w.]+(?:Error|Exception|Exit|Warning)|Failed)(?:: |$))?(.*))"};
  static const Pattern explanations{R"(^(?:E(?:   .*)?\n?)+)"};
  static const Pattern margin{R"(^E *)"};
  // Which of these follows a comparison depends on -v, and on whether CI is set.
  static const Pattern diff{R"(^(?:Full diff:|Use -v to get |\.\.\.Full output truncated))"};
  static const Pattern place{R"(^(\S+\.py):(\d+):(?: in (\S+)| (\w+))? *$)"};
  static const Pattern definition{R"(^[ >]*(?:async )?def (\w+)\()"};
  const Match error = explanation.first_in(text);
  if (!error) return std::nullopt;
  std::string type = error[1].empty() ? "AssertionError" : unqualified(error[1]);
  Stack stack;
  for (Match frame = place.first_in(text); frame; frame = place.first_in(frame.after)) {
    const std::string function = frame[3].empty() ? definition.first_in(frame.before).text(1) : frame.text(3);
    stack.insert(stack.begin(), {function, place_of(frame[1], frame[2]), is_python_library(frame[1])});
    if (!frame[4].empty()) type = frame[4];
    if (!frame[4].empty() || stack.size() == max_failed_cases) break;
  }
  if (stack.empty()) return std::nullopt;
  Cause cause = exception_at(type, stack, error[2]);
  const std::string explained = margin.replaced(explanations.first_in(error.onwards()).text(0), "");
  cause.full_message = opening_words(text_before(diff, explained));
  return cause;
}

Cause explain(const FailedCase& failure) {
  static const Pattern one_line{R"(\A(\S+\.py):(\d+): (.*))"};
  if (failure.ending == "Timeout")
    return {.kind = "timeout", .site = site_of(python_traceback(failure.output)), .full_message = "Timeout"};
  if (!failure.ending.empty()) return {.kind = failure.ending, .test = failure.name, .full_message = failure.output};
  if (const MaybeCause cause = first_cause(failure.output, {traceback, first_python_exception}))
    return thrown_in(failure, *cause);
  const Match line = one_line.first_in(failure.output);
  return failure_at(failure, line, line ? line[3] : failure.output);
}

std::string running_case(std::string_view log) {
  static const Pattern retried{R"(^(\S+::\S+) RERUN|RERUN (\S+::\S+)|^(\S+) failed \(\d+ runs remaining)"};
  static const Pattern event{R"(^(\S+\.py::\S+) (?:$|Fatal)|^\S+\.py::\S+ [A-Z]{4})"};
  if (std::string name = event.last_in(log).text(1); !name.empty()) return name;
  const Match retry = retried.first_in(log);
  return retry.text(1) + retry.text(2) + retry.text(3);
}

const KnownRunner runner{{
    .name = "pytest",
    .if_empty = "check -k, -m and the paths, and why tests are skipped (-rs)",
    .only_lists = R"(pytest\S* (?:.* )?--(?:co|collect-only|setup-only|setup-plan))",
    .signs =
        {
            {Says::started, R"(.*= test session starts =+$)"},
            {Says::ended | Says::failed, R"(=* ?(?:\d+ [a-z ]+, )*[1-9]\d* (?:failed|errors?)(?:, .*)? in [\d.]+ ?s)"},
            {Says::ended | Says::cases_passed | Says::retried,
             R"(=* ?(?:\d+ [a-z ]+, )+[1-9]\d* (?:reruns?|retried)(?:, .*)? in [\d.]+ ?s)"},
            {Says::ended | Says::cases_passed,
             R"(=* ?(?:\d+ [a-z ]+, )*[1-9]\d* (?:x?passed|xfailed)(?:, .*)? in [\d.]+ ?s)"},
            {Says::ended | Says::nothing_ran,
             R"(=* ?(?:no tests ran|\d+ (?:skipped|deselected)(?:, .*)?) in [\d.]+ ?s)",
             {0, 5}},
            {Says::ended | Says::nothing_ran, R"(=* ?(?:no|[\d/]+) tests? collected.* in [\d.]+ ?s)", {0, 5}},
            {Says::ended | Says::nothing_ran, R"(=* ?\d+ warnings? in [\d.]+ ?s)", {5}},
            // The second is from pytest-sugar.
            {Says::ended, R"(=+ .* in [\d.]+ ?s.* =+$|Results \([\d.]+s)"},
            // With -qq these are all that it prints.
            {Says::nothing_ran, R"(s+ +\[100%\]$)"},
            {Says::other_passes, R"(s*[.xX][.sxX]* +\[ *\d+%\]$)"},
            {Says::stopped, R"(!+ (?:_pytest\.outcomes\.Exit|KeyboardInterrupt))"},
            {Says::retried, R"(\S+ failed \(\d+ runs remaining out of \d+\)\.)"},
            {Says::not_started,
             R"(ERROR: (?:usage: |file or directory not found|not found: |Wrong expression passed))",
             {4}},
            {Says::not_started, R"(ImportError while loading conftest)", {4}},
            {Says::is_here, R"(=+ (?:FAILURES|ERRORS) =+$|\S+\.py::\S+ |\++ Timeout \++$)"},
        },
    .unwrap_log = unwrap_log,
    .failed_cases = failed_cases,
    .explain = explain,
    .explain_report = traceback,
    .running_case = running_case,
}};

}  // namespace
}  // namespace grinder::runners::pytest
