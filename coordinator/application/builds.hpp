#pragma once

#include <mutex>

#include "coordinator/application/catalog_writer.hpp"
#include "coordinator/store/build_reader.hpp"

namespace grinder {

struct BuildRequest {
  BuildOrigin origin;
  std::vector<SentReport> reports;
  bool is_partial = false;  // Store what can be read of broken, empty or missing reports, and mark the build.
};

// `body` is a BuildInput of schema/openapi.json, and `fields` has defaults for it. Throws BadInput.
BuildRequest parse_build_request(const Field& body, Json fields, const Token& token);

struct RecordedBuild {
  BuildId build = 0;
  std::vector<PartId> parts;  // Those that hold the request's reports.
  int64_t repeated_reports = 0;
  bool is_repeat = false;  // Nothing was added.
};

// Records CI builds, and removes old ones. Any thread but the state thread may use it.
class Builds {
 public:
  Builds(ReaderPool& readers, CatalogWriter& catalog) : readers_(readers), catalog_(catalog) {}

  // Throws Forbidden if the token may not record this project or branch. With BadInput or Unavailable too, nothing is
  // stored.
  RecordedBuild record(BuildRequest request, const Token& token);
  // Gives how many there were.
  int64_t expire(Seconds recorded_before);

 private:
  void note_flakes(const BuildOrigin& origin, std::set<std::string> troubled);

  ReaderPool& readers_;
  CatalogWriter& catalog_;
  // A part rests on the lists and parts before it. This also holds recording to one core, and one request's memory.
  std::mutex mutex_;
};

}  // namespace grinder
