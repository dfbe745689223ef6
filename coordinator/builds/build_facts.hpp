#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/clock.hpp"
#include "schema/model/judgement.hpp"
#include "schema/model/machine.hpp"

// What is stored about CI builds. Days count from 1970, in UTC.
namespace grinder {

using BuildId = int64_t;
using PartId = int64_t;

// One attempt of a CI build, with all its shards.
struct Build {
  BuildId id = 0;
  int64_t attempt = 1;
  std::string project;
  std::string name;
  std::string commit;
  std::string branch;
  std::string change;
  bool is_main = false;
  std::string url;
  std::string recorded_by;
  Seconds recorded_at = 0;
  CaseCounts counts;
  int64_t problems = 0;  // With any, cases may be missing.
};

// What one request added to a build.
struct BuildPart {
  PartId id = 0;
  std::string shard;
  std::string url;
  Machine machine;
  CaseCounts counts;
  Strings problems;  // Such as a report that was cut short, or empty.
};

// A case that failed in a part, or passed only on a retry.
struct BuildFailure {
  int64_t id = 0;
  PartId part = 0;
  bool has_failed = true;  // Otherwise it was retried.
  std::string name;
  std::string message;
  std::string text;  // As its report has it. Empty past a part's first 1,000 failures.
};

// How a case fared in one part.
struct CaseInPart {
  BuildId build = 0;
  PartId part = 0;
  Seconds at = 0;
  std::string commit;
  MachineId machine = 0;
  int64_t failures_of_part = 0;
  CaseCounts counts;
};

struct CaseDay {
  int64_t day = 0;
  MachineId machine = 0;
  CaseCounts counts;
};

// One case over all of a project's builds.
struct CaseInBuilds {
  std::vector<CaseDay> on_main;
  CaseCounts elsewhere;
  std::map<MachineId, Machine> machines;
  std::optional<Build> first_failure;  // On the main branch, as is the next.
  std::optional<Build> pass_before;    // The last before that.
};

// The numbers are stored, so they never change.
enum class FlakeSign : uint8_t { retried = 0, same_commit = 1, failed_again = 2 };
inline constexpr std::array<std::string_view, 3> flake_sign_names = {"retried", "same_commit", "failed_again"};

struct Flake {
  std::string project;
  std::string name;
  FlakeSign sign = FlakeSign::retried;
  BuildId build = 0;  // In which it failed.
};

struct RedCase {
  std::string project;
  std::string name;
  int64_t builds = 0;
  int64_t on_main = 0;
  BuildId last_build = 0;
  bool is_flake = false;
};

struct ProjectSummary {
  std::string name;
  int64_t builds = 0;
  BuildId last_build = 0;
};

}  // namespace grinder
