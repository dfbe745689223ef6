#include "schema/model/result.hpp"

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace grinder {
namespace {

constexpr std::string_view section_start = "\n[grinder adds: ";
constexpr int64_t max_count = 1'000'000'000;
constexpr int64_t max_size = int64_t{1} << 53;

std::string text_or_empty(const Field& field, size_t max_bytes) {
  return field ? shortened(field.text(), max_bytes) : "";
}

int64_t count_or_zero(const Field& field, int64_t high) {
  return field ? field.integer(0, high) : 0;
}

std::string parse_log(const Field& field) {
  if (!field) return "";
  const std::string text = field.text(max_log_bytes * 3 / 2);
  try {
    return from_base64(text);
  } catch (const BadInput& error) {
    field.refuse(error.what());
  }
}

Judgement parse_judgement(const Field& field) {
  Judgement judgement;
  const auto outcome = outcome_named(field["outcome"].text());
  if (!outcome) field["outcome"].expected("an outcome");
  judgement.outcome = *outcome;
  judgement.reason = text_or_empty(field["reason"], max_reason_bytes);
  if (is_failure(*outcome)) {
    judgement.signature = field["signature"] ? field["signature"].text(64) : std::string(name_of(*outcome));
    judgement.title = text_or_empty(field["title"], max_reason_bytes);
    judgement.alias = text_or_empty(field["alias"], 64);
    judgement.message = text_or_empty(field["message"], max_reason_bytes);
  }
  judgement.test_is_missing = field["test_is_missing"] && field["test_is_missing"].flag();
  if (const Field tests = field["tests"]) {
    judgement.tests = {tests["passed"].integer(0, max_count), tests["failed"].integer(0, max_count),
                       tests["skipped"].integer(0, max_count), tests["failed_names"].texts(max_failed_names)};
  }
  if (const Field cases = field["cases"]) {
    for (const Field& item : cases.items(max_cases_per_run)) {
      const std::vector<Field> parts = item.items();
      if (parts.size() < 5) item.expected("a name and four counts");
      judgement.cases.push_back({text_or_empty(parts[0], max_case_name_bytes), parts[1].integer(0, max_count),
                                 parts[2].integer(0, max_count), parts[3].integer(0, max_count),
                                 parts[4].integer(0, max_count)});
      if (parts.size() < 7) continue;
      judgement.cases.back().signature = parts[5].text(64);
      judgement.cases.back().title = text_or_empty(parts[6], max_reason_bytes);
    }
  }
  if (const Field warnings = field["warnings"]) {
    // An agent of the first release may send any number.
    for (const Field& item : warnings.items(SIZE_MAX))
      judgement.warnings.push_back(text_or_empty(item, max_reason_bytes));
    judgement.warnings = distinct_warnings(std::move(judgement.warnings));
  }
  return judgement;
}

}  // namespace

std::string log_section(std::string_view heading, std::string_view text) {
  return std::string(section_start).append(heading).append("]\n").append(text);
}

std::string_view test_output_in(std::string_view log) {
  return log.substr(0, log.find(section_start));
}

Strings disturbance_names(int bits) {
  Strings names;
  for (const auto& [bit, name] :
       {std::pair(machine_busy, "busy"), {memory_short, "memory"}, {disk_short, "disk"}, {agent_stalled, "stall"}}) {
    if ((bits & bit) != 0) names.emplace_back(name);
  }
  return names;
}

Strings distinct_warnings(Strings warnings) {
  constexpr size_t most = 100;
  Strings distinct;
  for (std::string& warning : warnings) {
    if (std::find(distinct.begin(), distinct.end(), warning) != distinct.end()) continue;
    if (distinct.size() == most) {
      distinct.back() = "a run had more than 100 warnings, and the rest are left out";
      break;
    }
    distinct.push_back(std::move(warning));
  }
  return distinct;
}

RunResult result_of(Outcome outcome, std::string_view reason) {
  RunResult result;
  result.judgement.outcome = outcome;
  result.judgement.reason = shortened(printable(reason), max_reason_bytes);
  return result;
}

Json to_json(const TestCounts& tests) {
  return Json::object({{"passed", tests.passed},
                       {"failed", tests.failed},
                       {"skipped", tests.skipped},
                       {"failed_names", tests.failed_names}});
}

Json to_json(const std::vector<KeptFile>& files) {
  Json list = Json::array();
  for (const KeptFile& file : files) list.push(Json::object({{"name", file.name}, {"size", file.size}}));
  return list;
}

namespace {

// What a plain pass does not have. Null if there is nothing.
Json particulars_of(const RunResult& result) {
  const Judgement& judgement = result.judgement;
  Json json;
  if (result.signal) json.set("signal", *result.signal);
  if (!result.signature_without_core.empty())
    json.set("likeness", result.signature_without_core).set("lost_core", result.lost_core);
  if (result.leaked > 0) json.set("leaked", result.leaked);
  if (!judgement.reason.empty()) json.set("reason", judgement.reason);
  if (!judgement.signature.empty()) json.set("signature", judgement.signature).set("title", judgement.title);
  if (!judgement.alias.empty()) json.set("alias", judgement.alias);
  if (!judgement.message.empty()) json.set("message", judgement.message);
  if (judgement.test_is_missing) json.set("test_is_missing", true);
  if (judgement.tests) json.set("tests", to_json(*judgement.tests));
  if (!judgement.warnings.empty()) json.set("warnings", judgement.warnings);
  if (!judgement.cases.empty()) {
    Json cases;
    for (const CaseCounts& c : judgement.cases) {
      Json::Array parts = {c.name, c.passed, c.failed, c.skipped, c.retried};
      if (!c.signature.empty()) parts.insert(parts.end(), {c.signature, c.title});
      cases.push(std::move(parts));
    }
    json.set("cases", std::move(cases));
  }
  if (!result.packed_log.empty()) json.set("log", to_base64(result.packed_log));
  if (!result.files_blob.empty()) json.set("files_blob", result.files_blob).set("files", to_json(result.files));
  if (result.profile) json.set("profile", to_json(*result.profile));
  if (result.setup) {
    json.set("setup", Json::object({{"ok", result.setup->ok},
                                    {"log", to_base64(result.setup->packed_log)},
                                    {"build", result.setup->build}}));
  }
  if (result.disturbances != 0) json.set("disturbances", result.disturbances);
  if (result.chaos) json.set("chaos", to_json(*result.chaos));
  if (!result.launch.empty()) json.set("launch", Json::parse(result.launch));
  return json;
}

}  // namespace

// The numbers that every run has are written directly: a Json for them would be a tenth of the agent's work.
std::string encode(const RunResult& result) {
  std::string text = fmt::format(R"({{"outcome":"{}","seconds":{},"cpu_seconds":{},"slot_seconds":{},"peak_bytes":{})",
                                 name_of(result.judgement.outcome), result.seconds, result.cpu_seconds,
                                 result.slot_seconds, result.peak_bytes);
  if (result.exit_code) text.append(R"(,"exit_code":)").append(std::to_string(*result.exit_code));
  const Json particulars = particulars_of(result);
  return std::move(particulars.is_null() ? text.append("}") : text.append(",").append(particulars.dump(), 1));
}

RunResult parse_result(const Field& field) {
  RunResult result;
  result.judgement = parse_judgement(field);
  if (const Field code = field["exit_code"]) result.exit_code = static_cast<int>(code.integer(0, 255));
  if (const Field signal = field["signal"]) result.signal = static_cast<int>(signal.integer(1, 127));
  result.seconds = field["seconds"].number(0, 1e9);
  if (const Field cpu = field["cpu_seconds"]) result.cpu_seconds = cpu.number(0, 1e12);
  result.slot_seconds = field["slot_seconds"] ? field["slot_seconds"].number(0, 1e9) : result.seconds;
  result.signature_without_core = text_or_empty(field["likeness"], 64);
  result.lost_core = field["lost_core"] && field["lost_core"].flag();
  result.peak_bytes = count_or_zero(field["peak_bytes"], max_size);
  result.leaked = static_cast<int>(count_or_zero(field["leaked"], max_count));
  result.packed_log = parse_log(field["log"]);
  if (const Field blob = field["files_blob"]) {
    result.files_blob = blob.text();
    if (!is_sha256_hex(result.files_blob)) blob.expected("a SHA-256 in hex");
    for (const Field& file : field["files"].items(max_kept_files)) {
      result.files.push_back({text_or_empty(file["name"], 4096), file["size"].integer(0, max_size)});
    }
  }
  if (const Field profile = field["profile"]) result.profile = parse_profile(profile);
  if (const Field setup = field["setup"])
    result.setup = {setup["ok"].flag(), parse_log(setup["log"]), text_or_empty(setup["build"], 200)};
  result.disturbances = static_cast<int>(count_or_zero(field["disturbances"], 255));
  if (const Field chaos = field["chaos"]) result.chaos = parse_chaos_record(chaos);
  if (const Field launch = field["launch"]) {
    result.launch = Json::object({{"command", launch["command"].texts()},
                                  {"directory", launch["directory"].text()},
                                  {"env", launch["env"].text_map()}})
                        .dump();
    if (result.launch.size() > max_launch_bytes) result.launch.clear();
  }
  return result;
}

}  // namespace grinder
