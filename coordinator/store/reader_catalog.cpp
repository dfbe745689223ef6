#include <sys/stat.h>

#include "coordinator/store/blob_store.hpp"
#include "coordinator/store/reader.hpp"
#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

StoredFile file_at(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return {status.st_size,
          static_cast<Seconds>(status.st_mtim.tv_sec) + static_cast<Seconds>(status.st_mtim.tv_nsec) / 1e9};
}

}  // namespace

std::vector<SavedTarget> Reader::targets(const std::optional<std::string>& name) {
  std::vector<SavedTarget> found;
  for (Query row = database_.query(std::string("SELECT name, definition, updated_at FROM targets WHERE ") +
                                       (name ? "name = ?" : "? IS NULL ORDER BY name"),
                                   name);
       row.next();) {
    found.push_back({row.text(), Json::parse(row.text()), row.real()});
  }
  return found;
}

std::optional<GrindId> Reader::target_build(const std::string& target, int64_t number) {
  Query row = database_.query("SELECT id FROM grinds WHERE target = ? AND target_build = ?", target, number);
  return row.next() ? std::optional(row.integer()) : std::nullopt;
}

std::vector<GrindEvent> Reader::unread_events(const std::string& consumer, int64_t most) {
  std::vector<GrindEvent> events;
  for (Query row =
           database_.query("SELECT id, kind, grind, verdict, at FROM events WHERE id > "
                           "IFNULL((SELECT event FROM event_cursors WHERE consumer = ?), 0) ORDER BY id LIMIT ?",
                           consumer, most);
       row.next();) {
    events.push_back({row.integer(), static_cast<GrindEvent::Kind>(row.integer()), row.integer(),
                      static_cast<Verdict>(row.integer()), row.real()});
  }
  return events;
}

Json Reader::candidate_spec(GrindId grind, const std::string& value) {
  Query row = database_.query("SELECT spec FROM candidate_specs WHERE grind = ? AND value = ?", grind, value);
  return row.next() ? Json::parse(row.text()) : Json();
}

Holdings Reader::holdings() {
  Holdings holdings;
  for (const std::string& name : list_directory(directory_ + "/logs")) {
    if (const auto grind = to_integer(split(name, '.')[0]))
      holdings.packs[*grind] = file_at(pack_path(directory_, *grind));
  }
  for (const std::string& name : list_directory(directory_ + "/blobs")) {
    if (is_sha256_hex(name)) holdings.blobs[name] = file_at(join({directory_, "blobs", name}, "/"));
  }
  const Transaction view(database_, Database::Access::read);
  for (Query row = database_.query("SELECT id, created_at, ended_at FROM grinds WHERE NOT expired ORDER BY ended_at");
       row.next();) {
    UnexpiredGrind grind{row.integer(), row.real(), row.real_or_null()};
    for (Query blob = database_.query("SELECT hash FROM grind_blobs WHERE grind = ?", grind.id); blob.next();)
      grind.blobs.push_back(blob.text());
    holdings.grinds.push_back(std::move(grind));
  }
  for (const SavedTarget& target : targets())
    holdings.blobs_of_targets.merge(blobs_named_in(target.definition["spec"]));
  // A pack is written just before its commit, and so perhaps before its grind's.
  std::erase_if(holdings.packs, [&](const auto& pack) {
    return !database_.query("SELECT 1 FROM grinds WHERE id = ?", pack.first).next();
  });
  return holdings;
}

}  // namespace grinder
