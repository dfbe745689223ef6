#include "coordinator/builds/results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"
#include "schema/reports/report.hpp"

namespace grinder {
namespace {

std::string bytes_of_report(const Field& item, size_t room) {
  if (!item["zstd"]) return item["text"].text(room);
  try {
    return decompress(from_base64(item["zstd"].text()), room);
  } catch (const BadInput&) {
    item["zstd"].refuse("it is damaged, or the reports unpack to more than 256 MiB");
  }
}

// TAP's YAML names the message. Elsewhere it comes first, or after a line with only a place, a word or an introduction.
std::string message_in(std::string_view detail) {
  static const Pattern says_nothing{
      R"(^(?:|---|\.\.\.|Failed|=== (?:RUN|PAUSE|CONT) .*|--- FAIL: .*|duration_ms: .*)$)"};
  static const Pattern named{R"(^(?:message|error): (?:[|>][-+]?$)?(.*))"};
  bool awaits_name = trimmed(detail).starts_with("---") && !trimmed(detail).starts_with("--- FAIL");
  std::string message;
  for (std::string_view line : split(detail.substr(0, 4096), '\n')) {
    line = trimmed(line);
    if (line.starts_with('#')) line = trimmed(line.substr(1));
    if (says_nothing.found_in(line)) continue;
    if (const Match name = awaits_name ? named.first_in(line) : Match()) {
      message = name.text(1);
      if (!message.empty()) break;
      awaits_name = false;
    } else if (message.find(' ') == std::string::npos || message.ends_with(':')) {
      message.append(message.empty() ? "" : " ").append(line);
    }
  }
  return shortened(printable(message), 240);
}

bool is_broken(const Report& report) {
  return report.flaw != Flaw::none && (report.flaw != Flaw::failing || report.is_cut_short);
}

class ResultCollector {
 public:
  void add(const Report& report) {
    for (const TestCase& test : report.finest_cases()) {
      CaseCounts& counts = cases_.emplace_back(CaseCounts{qualified_name(report, test)});
      counts.failed = test.result == CaseResult::failed ? 1 : 0;
      counts.retried = test.result == CaseResult::retried ? 1 : 0;
      counts.skipped = test.result == CaseResult::skipped ? 1 : 0;
      counts.passed = 1 - counts.failed - counts.skipped;
      results_.counts += counts;
      name_bytes_ += counts.name.size();
      if (counts.failed + counts.retried > 0) add_failure(counts.name, test.detail);
    }
    if (cases_.size() > max_cases_per_request || name_bytes_ > most_name_bytes) {
      throw BadInput("reports", fmt::format("the limit for a request is {} cases, with 16 MiB of names; send the "
                                            "reports in several",
                                            with_commas(max_cases_per_request)));
    }
  }

  bool is_empty() const { return cases_.empty(); }

  BuildResults finish(Strings problems) {
    constexpr size_t most_problems = 20;
    if (const size_t count = problems.size(); count > most_problems) {
      problems.resize(most_problems - 1);
      problems.push_back(fmt::format("{} more reports have problems", count - problems.size()));
    }
    results_.problems = std::move(problems);
    results_.sheet = sheet_of(std::move(cases_));
    return std::move(results_);
  }

 private:
  static constexpr size_t most_name_bytes = 16 << 20;
  static constexpr size_t most_texts = 1000;
  static constexpr size_t most_text_bytes = 2 << 20;

  void add_failure(const std::string& name, const std::string& detail) {
    const auto [entry, is_new] = results_.failures.try_emplace(name, FailureText{message_in(detail)});
    if (!is_new || detail.empty() || results_.failures.size() > most_texts || text_bytes_ > most_text_bytes) return;
    entry->second.packed = compress(detail);
    text_bytes_ += entry->second.packed.size();
  }

  BuildResults results_;
  std::vector<CaseCounts> cases_;
  size_t name_bytes_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace

std::vector<SentReport> parse_sent_reports(const Field& list) {
  std::vector<SentReport> reports;
  size_t room = max_report_bytes;
  for (const Field& item : list.items(max_reports_per_request)) {
    const std::string name = item["name"] ? item["name"].text() : "report " + std::to_string(reports.size() + 1);
    reports.push_back({shortened(printable(name), 300), bytes_of_report(item, room)});
    room -= reports.back().bytes.size();
  }
  return reports;
}

Json to_json(const SentReport& report) {
  return Json::object({{"name", report.name}, {"zstd", to_base64(compress(report.bytes))}});
}

Strings digests_of(const std::vector<SentReport>& reports) {
  std::map<std::string, uint64_t> copies;
  Strings digests;
  for (const SentReport& report : reports) {
    const std::string hash = sha256_hex(report.bytes);
    uint64_t bits = std::stoull(hash.substr(0, 16), nullptr, 16) + copies[hash]++;
    for (std::string& digest = digests.emplace_back(); digest.size() < digest_bytes; bits >>= 8)
      digest.push_back(static_cast<char>(bits & 0xff));
  }
  return digests;
}

BuildResults read_results(const std::vector<SentReport>& reports, bool is_partial) {
  ResultCollector collector;
  Strings problems;
  for (const SentReport& sent : reports) {
    const Report report = read_report(sent.bytes);
    // A report that could not be read is sent without bytes.
    const std::string problem = sent.bytes.empty() && is_partial ? "is missing or is empty" : report.problem;
    if (report.flaw != Flaw::none) problems.push_back(shortened(sent.name + " " + problem, max_reason_bytes));
    if (is_broken(report) && !is_partial) throw BadInput("", problems.back() + ", so nothing was recorded");
    if (report.subtests && !report.subtests->failed_parent.empty()) {
      problems.push_back(
          shortened(sent.name + " has an error in the suite " + report.subtests->failed_parent, max_reason_bytes));
    }
    collector.add(report);
  }
  if (collector.is_empty()) {
    const std::string problem = reports.empty()       ? "there is no report"
                                : reports.size() == 1 ? reports[0].name + " has no test case"
                                                      : "the reports have no test case";
    if (problems.empty()) problems.push_back(problem);
    if (!is_partial) throw BadInput("", problem + ", so nothing was recorded");
  }
  return collector.finish(std::move(problems));
}

std::string unpack_failure_text(std::string_view packed) {
  return packed.empty() ? "" : decompress(packed, 1 << 20);
}

}  // namespace grinder
