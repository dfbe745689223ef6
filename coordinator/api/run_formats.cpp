#include "coordinator/api/run_formats.hpp"

#include <fmt/core.h>

#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "coordinator/analysis/breakdown.hpp"
#include "coordinator/analysis/verdict.hpp"
#include "coordinator/api/grind_json.hpp"
#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/summary.hpp"

namespace grinder {
namespace {

std::string csv_columns(const Spec& spec) {
  return std::string(
             "run,variant,agent,outcome,exit_code,signal,seed,seconds,cpu_seconds,peak_bytes,attempts,leaked,signature,"
             "reason,ended_at") +
         (spec.search.chooses_runs() ? ",value" : "") +
         (std::ranges::any_of(spec.variants, &Variant::is_provoked) ? ",chaos" : "");
}

std::string csv_cell(const Json& value) {
  if (value.as<Json::Array>() != nullptr) return join(value.texts(), " ");
  if (value.as<std::string>() == nullptr) return value.is_null() ? "" : value.dump();
  std::string text = (value.text().find_first_of("=+-@\t\r") == 0 ? "'" : "") + value.text();
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

void set(pugi::xml_node node, const char* name, const std::string& value) {
  std::string text = printable(value);
  // These two are valid UTF-8, but XML forbids them.
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = text.find(forbidden); at != std::string::npos; at = text.find(forbidden, at))
      text[at + 2] = '\xbd';
  }
  node.append_attribute(name) = text.c_str();
}

class JunitSuite {
 public:
  explicit JunitSuite(const GrindFacts& grind)
      : grind_(grind), suite_(document_.append_child("testsuites").append_child("testsuite")) {
    set(suite_, "name", grind.spec.name);
  }

  void add_tally(const std::string& group, const std::string& name, const Tally& tally) {
    const std::string kind = tally.failures() > 0    ? "failure"
                             : tally.uncounted() > 0 ? "error"
                             : tally.runs() == 0     ? "skipped"
                                                     : "";
    const std::string unusable =
        tally.uncounted() == 0 ? "" : "; " + count_of(tally.uncounted(), "run") + " without a result";
    add_case(grind_.spec.name + "." + group, name, kind,
             "failed " + rate_text(tally.failures(), tally.runs()) + unusable);
  }

  std::string finish() {
    // A grind that did not pass must not look green, whatever its other cases say.
    const std::optional<Verdict> verdict = verdict_of(grind_);
    if (verdict != Verdict::passed && counts_["failure"] + counts_["error"] == 0)
      add_case(grind_.spec.name, "verdict", verdict == Verdict::flaky ? "failure" : "error", summary_of(grind_));
    for (const auto& [attribute, kind] :
         {std::pair("tests", "all"), {"failures", "failure"}, {"errors", "error"}, {"skipped", "skipped"}}) {
      set(suite_, attribute, std::to_string(counts_[kind]));
    }
    std::ostringstream text;
    document_.save(text, "  ");
    return text.str();
  }

 private:
  void add_case(const std::string& group, const std::string& name, const std::string& kind,
                const std::string& message) {
    pugi::xml_node test = suite_.append_child("testcase");
    set(test, "classname", group);
    set(test, "name", name);
    if (!kind.empty()) set(test.append_child(kind.c_str()), "message", message);
    test.append_child("system-out").text() = printable(message).c_str();
    ++counts_[kind];
    ++counts_["all"];
  }

  const GrindFacts& grind_;
  pugi::xml_document document_;
  pugi::xml_node suite_;
  std::map<std::string, int> counts_;
};

}  // namespace

Json run_json(const RunRow& run, const Spec& spec) {
  return Json::object({{"run", run.run},
                       {"variant", spec.name_of_variant(run.variant)},
                       {"agent", run.agent},
                       {"outcome", name_of(run.outcome)},
                       {"exit_code", run.exit_code},
                       {"signal", run.signal},
                       {"seed", run.seed},
                       {"seconds", std::round(run.seconds * 1e6) / 1e6},
                       {"cpu_seconds", std::round(run.cpu_seconds * 1e6) / 1e6},
                       {"peak_bytes", run.peak_bytes},
                       {"attempts", run.attempts},
                       {"leaked", run.leaked},
                       {"signature", text_or_null(run.signature)},
                       {"tests", run.tests},
                       {"counts", run.counts},
                       {"value", text_or_null(run.value)},
                       {"reason", text_or_null(run.reason)},
                       {"message", text_or_null(run.message)},
                       {"ended_at", iso_time(run.ended_at)},
                       {"has_log", run.log.size.has_value()},
                       {"files", run.files.items()},
                       {"chaos", run.chaos ? names_of(run.chaos->drawn) : Strings()},
                       {"chaos_details", run.chaos ? to_json(*run.chaos) : Json()},
                       {"disturbed", disturbance_names(run.disturbances)}});
}

std::string csv_header(const Spec& spec) {
  return csv_columns(spec) + "\r\n";
}

std::string csv_row(const RunRow& run, const Spec& spec) {
  const Json json = run_json(run, spec);
  const std::string columns = csv_columns(spec);
  Strings cells;
  for (const std::string_view column : split(columns, ',')) cells.push_back(csv_cell(json[column]));
  return join(cells, ",") + "\r\n";
}

std::string junit_report(const GrindFacts& grind) {
  JunitSuite suite(grind);
  const Breakdown breakdown(grind.machines);
  for (size_t variant = 0; variant < grind.spec.variants.size(); ++variant) {
    for (const auto& [agent, tally] : breakdown.sum(grind.cells, static_cast<int>(variant)).by_agent)
      suite.add_tally(grind.spec.variants[variant].name, agent, tally);
  }
  return suite.finish();
}

std::string junit_report(const GrindFacts& grind, const std::vector<std::pair<std::string, Tally>>& candidates) {
  JunitSuite suite(grind);
  for (const auto& [value, tally] : candidates) suite.add_tally("candidates", value, tally);
  return suite.finish();
}

}  // namespace grinder
