#include "coordinator/application/builds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/application/draft.hpp"
#include "coordinator/builds/case_conclusion.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

void check_may_record(const BuildOrigin& origin, const Token& token) {
  if (!token.may_record()) throw Forbidden("this needs a token that is bound to a project, or has the role user");
  if (!token.project.empty() && token.project != origin.project) {
    throw Forbidden(
        fmt::format("the token may record only the project \"{}\", not \"{}\"", token.project, origin.project));
  }
  if (origin.is_main && token.role != Role::admin && !token.may_record_main) {
    throw Forbidden(
        fmt::format("the token may not record the main branch, {}. An admin can make one that may, with --main-branch",
                    origin.branch));
  }
}

// Results with neither a build nor a shard belong with no others.
int64_t family_of(const BuildOrigin& origin, Strings digests) {
  Strings texts = {origin.project, origin.build,  origin.commit,
                   origin.branch,  origin.change, origin.is_main ? "main" : ""};
  if (origin.build.empty() && origin.shard.empty() && !origin.attempt) {
    std::sort(digests.begin(), digests.end());
    texts.insert(texts.end(), {to_base64(join(digests, "")), std::to_string(id_of(origin.machine))});
  }
  return key_of_texts(texts);
}

int64_t attempt_of(const BuildOrigin& origin, const std::vector<EarlierPart>& earlier) {
  if (origin.attempt || origin.job.empty()) return origin.attempt.value_or(1);
  int64_t latest = 0;
  for (const EarlierPart& part : earlier) {
    if (part.job == origin.job) return part.attempt;
    latest = std::max(latest, part.attempt);
  }
  return latest + 1;
}

// Takes out of the request the reports that are stored already, and gives the digests of the others.
std::string drop_repeats(BuildRequest& request, const Strings& digests, const std::vector<EarlierPart>& earlier,
                         RecordedBuild& recorded) {
  const MachineId machine = id_of(request.origin.machine);
  std::map<std::string, StoredPart> known;
  for (const EarlierPart& part : earlier) {
    if (part.attempt != request.origin.attempt || part.machine != machine) continue;
    // A part without any report is known by the empty digest.
    for (size_t at = 0; at == 0 || at < part.digests.size(); at += digest_bytes)
      known[part.digests.substr(at, digest_bytes)] = part.place;
  }
  std::set<PartId> parts;
  std::vector<SentReport> fresh;
  std::string fresh_digests;
  const auto is_known = [&](const std::string& digest) {
    const auto found = known.find(digest);
    if (found == known.end()) return false;
    recorded.build = found->second.build;
    parts.insert(found->second.part);
    return true;
  };
  for (size_t index = 0; index < digests.size(); ++index) {
    if (is_known(digests[index])) continue;
    fresh.push_back(std::move(request.reports[index]));
    fresh_digests += digests[index];
  }
  recorded.is_repeat = digests.empty() ? is_known("") : fresh.empty();
  recorded.repeated_reports = std::ssize(digests) - std::ssize(fresh);
  recorded.parts.assign(parts.begin(), parts.end());
  request.reports = std::move(fresh);
  return fresh_digests;
}

using Differences = std::map<std::string, CaseDifference>;

// A list that differs little from one of the project's latest is stored as that, with rows for the differences. A row
// takes about as much room as 20 cases of a list, and is paid for in every build.
Differences choose_list(BuildReader& reader, const PackedText& own, NewBuildPart& part) {
  part.list = {-own.id, own.bytes};
  const std::vector<int64_t> known = reader.latest_lists(part.origin.project, part.origin.shard, 8);
  if (std::count(known.begin(), known.end(), part.list.id) > 0) return {};
  const CaseList list(own.bytes);
  size_t fewest = list.entries().size() / 100 + 1;
  Differences differences;
  for (const int64_t id : known) {
    const auto base = reader.list(id);
    const std::vector<CaseList::Entry> entries = list.less(*base);
    if (entries.size() >= fewest) continue;
    fewest = entries.size();
    part.list = {id, ""};
    differences.clear();
    for (const CaseList::Entry& entry : entries)
      differences[std::string(entry.name)] = {.ran = entry.ran, .skipped = entry.skipped};
  }
  return differences;
}

void add_results(BuildReader& reader, BuildResults results, NewBuildPart& part) {
  const CaseSheet& sheet = results.sheet;
  Differences differences = choose_list(reader, sheet.list, part);
  const std::set<std::string> failed_before = reader.failed_in_family(part.family);
  for (const CaseCounts& counts : sheet.troubled) {
    CaseDifference& test = differences[counts.name];
    test.failed = counts.failed;
    test.retried = counts.retried;
    test.failure = std::move(results.failures[counts.name]);
    test.turns_build_red = counts.failed > 0 && !failed_before.contains(counts.name);
  }
  for (auto& [name, test] : differences) {
    test.name = name;
    test.key = key_of_case(part.origin.project, name);
    part.differences.push_back(std::move(test));
  }
  if (!sheet.troubled.empty()) part.order = {-sheet.order.id, sheet.order.bytes};
  part.counts = results.counts;
  part.problems = std::move(results.problems);
}

}  // namespace

BuildRequest parse_build_request(const Field& body, Json fields, const Token& token) {
  for (const auto& [name, field] : body.members()) {
    if (name == "reports") continue;
    if (name != "partial" && !is_among(name, origin_fields)) field.refuse("unknown field");
    fields.set(name, field.json());
  }
  const Field options(fields);
  return {parse_build_origin(options, token.project), parse_sent_reports(body["reports"]),
          options["partial"] && options["partial"].flag()};
}

RecordedBuild Builds::record(BuildRequest request, const Token& token) {
  BuildOrigin& origin = request.origin;
  check_may_record(origin, token);
  const Strings digests = digests_of(request.reports);
  NewBuildPart part{.family = family_of(origin, digests), .recorded_by = token.name};
  RecordedBuild recorded;

  const std::lock_guard lock(mutex_);
  const std::vector<EarlierPart> earlier = BuildReader(readers_).parts_of_shard(part.family, origin.shard);
  origin.attempt = attempt_of(origin, earlier);
  part.digests = drop_repeats(request, digests, earlier, recorded);
  if (recorded.is_repeat) return recorded;
  part.origin = origin;
  BuildResults results = read_results(request.reports, request.is_partial);
  std::set<std::string> troubled;
  if (std::ssize(results.sheet.troubled) <= most_failures_of_flakes) {
    for (const CaseCounts& counts : results.sheet.troubled) troubled.insert(counts.name);
  }
  {
    BuildReader reader(readers_);
    add_results(reader, std::move(results), part);
  }
  part.at = wall_now();
  StoredPart stored;
  catalog_.change([&](Catalog& catalog) { stored = catalog.save_build_part(part); });
  recorded.build = stored.build;
  recorded.parts.push_back(stored.part);
  if (origin.is_main) note_flakes(origin, std::move(troubled));
  return recorded;
}

// If this is lost to a crash, the case's next failure finds the same evidence.
void Builds::note_flakes(const BuildOrigin& origin, std::set<std::string> troubled) {
  std::vector<Flake> flakes;
  {
    BuildReader reader(readers_);
    if (!origin.commit.empty())
      troubled.merge(reader.failed_on_commit(origin.project, origin.commit, most_failures_of_flakes));
    for (const std::string& name : troubled) {
      if (reader.is_flake(origin.project, name)) continue;
      const auto evidence =
          evidence_of_flake(reader.runs_of_case(origin.project, name, {.limit = 100, .labels = origin.machine.labels}));
      if (evidence) flakes.push_back({origin.project, name, evidence->sign, evidence->failed_in});
    }
  }
  if (!flakes.empty()) catalog_.change([&](Catalog& catalog) { catalog.save_flakes(flakes, wall_now()); });
}

// A few at a time, so that results need not wait.
int64_t Builds::expire(Seconds recorded_before) {
  int64_t count = 0;
  while (true) {
    const std::lock_guard lock(mutex_);
    const std::vector<BuildId> old = BuildReader(readers_).recorded_before(recorded_before, 20);
    if (old.empty()) {
      if (count > 0) catalog_.change([](Catalog& catalog) { catalog.delete_remains_of_builds(); });
      return count;
    }
    catalog_.change([&](Catalog& catalog) { catalog.delete_builds(old); });
    count += std::ssize(old);
  }
}

}  // namespace grinder
