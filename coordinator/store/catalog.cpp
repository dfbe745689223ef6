#include "coordinator/store/catalog.hpp"

#include "coordinator/store/blob_store.hpp"

namespace grinder {

std::string Catalog::coordinator_id() {
  Query row = database_.query("SELECT id FROM identity");
  return row.next() ? row.text() : "";
}

std::vector<Token> Catalog::tokens() {
  std::vector<Token> all;
  for (Query row = database_.query("SELECT name, hash, role, agent, pool, created_at, expires_at, revoked, project, "
                                   "main_branch FROM tokens");
       row.next();) {
    all.push_back({row.text(), row.text(), static_cast<Role>(row.integer()), row.text(), row.text(), row.real(),
                   row.real_or_null(), row.integer() != 0, row.text(), row.integer() != 0});
  }
  return all;
}

void Catalog::save(const Token& token) {
  database_.run("REPLACE INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", token.name, token.hash, token.role,
                token.agent, token.pool, token.created_at, token.expires_at, token.revoked, token.project,
                token.may_record_main);
}

void Catalog::forget_token(const std::string& name) {
  database_.run("DELETE FROM tokens WHERE name = ?", name);
}

void Catalog::save_candidate(GrindId grind, const std::string& value, const Json& spec) {
  Transaction transaction(database_, Database::Access::write);
  database_.run("REPLACE INTO candidate_specs VALUES (?, ?, ?)", grind, value, spec.dump());
  for (const std::string& hash : blobs_named_in(spec))
    database_.run("INSERT OR IGNORE INTO grind_blobs VALUES (?, ?)", grind, hash);
  transaction.commit();
}

Json Catalog::target(const std::string& name) {
  Query row = database_.query("SELECT definition FROM targets WHERE name = ?", name);
  return row.next() ? Json::parse(row.text()) : Json();
}

void Catalog::save_target(const std::string& name, const Json& definition, Seconds now) {
  database_.run("REPLACE INTO targets VALUES (?, ?, ?)", name, definition.dump(), now);
}

void Catalog::delete_target(const std::string& name) {
  database_.run("DELETE FROM targets WHERE name = ?", name);
}

void Catalog::mark_expired(const std::vector<GrindId>& grinds) {
  Transaction transaction(database_, Database::Access::write);
  for (const GrindId grind : grinds) {
    database_.run("UPDATE grinds SET expired = 1 WHERE id = ?", grind);
    database_.run("DELETE FROM grind_blobs WHERE grind = ?", grind);
  }
  transaction.commit();
}

void Catalog::move_cursor(const std::string& consumer, int64_t event) {
  database_.run("REPLACE INTO event_cursors VALUES (?, ?)", consumer, event);
}

void Catalog::set_consumers(const std::string& prefix, const Strings& consumers) {
  Transaction transaction(database_, Database::Access::write);
  database_.run(
      "DELETE FROM event_cursors WHERE instr(consumer, ?) = 1 AND consumer NOT IN (SELECT value FROM json_each(?))",
      prefix, Json(consumers).dump());
  for (const std::string& consumer : consumers)
    database_.run("INSERT OR IGNORE INTO event_cursors SELECT ?, IFNULL(MAX(id), 0) FROM events", consumer);
  transaction.commit();
}

}  // namespace grinder
