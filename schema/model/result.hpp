#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/clock.hpp"
#include "schema/base/field.hpp"
#include "schema/model/case_sheet.hpp"
#include "schema/model/chaos.hpp"
#include "schema/model/judgement.hpp"
#include "schema/model/profile.hpp"

namespace grinder {

inline constexpr size_t log_head_bytes = 1 << 20;
inline constexpr size_t log_tail_bytes = 4 << 20;
// Head, tail, and what the agent adds: the note of the cut, stacks and tool reports.
inline constexpr size_t max_log_bytes = 8 << 20;
inline constexpr size_t max_kept_files = 1000;
inline constexpr size_t max_launch_bytes = 256 << 10;

// After the test's own output, a log may have sections that the agent adds, such as stacks.
std::string log_section(std::string_view heading, std::string_view text);
std::string_view test_output_in(std::string_view log);

struct KeptFile {
  std::string name;
  int64_t size = 0;
};

struct SetupLog {
  bool ok = false;
  std::string packed_log;
  std::string build;  // What the script said that it had fetched or built.
};

// What else can happen on a machine during a run, and make it fail. The bits are stored, so they never change.
enum Disturbance : uint8_t { machine_busy = 1, memory_short = 2, disk_short = 4, agent_stalled = 8 };
Strings disturbance_names(int bits);

// All that is known of one finished attempt.
struct RunResult {
  Judgement judgement;
  std::optional<int> exit_code;
  std::optional<int> signal;
  Seconds seconds = 0;
  Seconds cpu_seconds = 0;
  Seconds slot_seconds = 0;  // How long it kept its slot, with scripts and set-up.
  int64_t peak_bytes = 0;
  int leaked = 0;
  std::string signature_without_core;  // Of a crash. The protocol and the database call it "likeness".
  bool lost_core = false;              // Another slot's core replaced the one with this crash's backtrace.
  std::string packed_log;              // Compressed. Empty when it is not kept.
  std::string files_blob;              // The uploaded archive of `files`.
  std::vector<KeptFile> files;
  std::optional<Profile> profile;
  std::optional<SetupLog> setup;  // If this attempt had to set up its workspace first.
  int disturbances = 0;
  // In the coordinator it takes the place of the judgement's cases, as soon as the result arrives.
  std::shared_ptr<const CaseSheet> sheet;
  std::string launch;  // Beside a log: its command, directory and own variables, as JSON.
  std::optional<ChaosRecord> chaos;
};

// A result for a run that nothing measured.
RunResult result_of(Outcome outcome, std::string_view reason);

// As a JSON object.
std::string encode(const RunResult& result);
Json to_json(const TestCounts& tests);
Json to_json(const std::vector<KeptFile>& files);
RunResult parse_result(const Field& field);

// Each once, and at most 100.
Strings distinct_warnings(Strings warnings);

}  // namespace grinder
