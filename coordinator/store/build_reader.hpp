#pragma once

#include <set>

#include "coordinator/store/build_rows.hpp"
#include "coordinator/store/reader.hpp"

namespace grinder {

struct BuildFilter {
  BuildId before = INT64_MAX;
  int64_t limit = 50;
  std::optional<std::string> project;
  std::optional<std::string> branch;
  std::optional<std::string> change;
  std::optional<std::string> commit;  // Or the start of one.
  bool only_red = false;
};

// Among the latest 2,000 parts of a project that come before `before`.
struct CaseRunFilter {
  size_t limit = 50;
  bool only_main = true;
  PartId before = INT64_MAX;
  std::optional<Strings> labels;  // All of a machine's, sorted.
};

// A part of any attempt of a build.
struct EarlierPart {
  StoredPart place;
  int64_t attempt = 0;
  MachineId machine = 0;
  std::string job;
  std::string digests;
};

struct CaseInGrind {
  GrindId grind = 0;
  std::string name;  // Of the grind.
  Seconds at = 0;
  CaseCounts counts;
};

// Questions about CI builds. All its answers are of one moment, so keep it no longer than a request takes.
class BuildReader {
 public:
  explicit BuildReader(ReaderPool& readers);

  // (build_reader.cpp)
  std::optional<Build> build(BuildId id);
  // Newest first.
  std::vector<Build> builds(const BuildFilter& filter);
  std::vector<Build> attempts_of(BuildId id);
  std::vector<ProjectSummary> projects();
  std::vector<BuildPart> parts(BuildId id);
  Machine machine(MachineId id);
  // Those after the one with the id `after`.
  std::vector<BuildFailure> failures(BuildId id, int64_t after, int64_t limit);
  // In the order of its reports if one of them failed, and otherwise by name. Equal names are summed.
  std::vector<CaseCounts> cases_of(PartId part);
  // The first few of those that turned most builds red since that day, and how many there are.
  std::pair<std::vector<RedCase>, int64_t> red_cases(const std::optional<std::string>& project, int64_t since,
                                                     int64_t limit);
  std::optional<Flake> flake(int64_t id);
  std::vector<BuildId> recorded_before(Seconds time, int64_t limit);

  // (build_reader_cases.cpp) Nothing if no build of the project has the case.
  std::optional<CaseInBuilds> case_record(const std::string& project, const std::string& name);
  // Newest first, as are the next two.
  std::vector<CaseInPart> runs_of_case(const std::string& project, const std::string& name,
                                       const CaseRunFilter& filter);
  std::vector<std::pair<Build, BuildFailure>> failures_of_case(const std::string& project, const std::string& name,
                                                               bool only_main, int64_t limit);
  // Among the latest 100 grinds that have cases.
  std::vector<CaseInGrind> grinds_of_case(const std::string& name, size_t limit);
  // Those of its latest builds.
  Strings case_names(const std::string& project);
  // The failures of known flakes in the main branch's builds since then, newest first, outside outages.
  std::vector<BuildFailure> failures_of_flakes(const std::string& project, Seconds since, int64_t most_in_part,
                                               int64_t limit);
  bool is_flake(const std::string& project, const std::string& name);

  // (build_reader.cpp) For recording.
  std::vector<EarlierPart> parts_of_shard(int64_t family, const std::string& shard);
  std::set<std::string> failed_in_family(int64_t family);
  // In parts of the main branch that have few failures.
  std::set<std::string> failed_on_commit(const std::string& project, const std::string& commit, int64_t most_in_part);
  // Those that the project's latest parts use. Those of this shard come first.
  std::vector<int64_t> latest_lists(const std::string& project, const std::string& shard, size_t limit);
  std::shared_ptr<const CaseList> list(int64_t id) { return reader_->case_lists_.get(database_, id); }

 private:
  std::vector<Build> builds_where(const std::string& rest, int64_t value);

  std::shared_ptr<Reader> reader_;
  Database& database_;
  Transaction view_;
};

}  // namespace grinder
