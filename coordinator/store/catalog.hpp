#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/inquiry_rows.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

// The numbers are stored, so they never change. Each of the first four may do all that those before it may.
enum class Role : uint8_t { viewer = 0, trigger = 1, user = 2, admin = 3, agent = 4, recorder = 5 };
inline constexpr std::array<std::string_view, 6> role_names = {"viewer", "trigger", "user",
                                                               "admin",  "agent",   "recorder"};

struct Token {
  std::string name;
  std::string hash;
  Role role = Role::viewer;
  std::string agent;  // The one name that it may join as, if any.
  std::string pool;   // That made it, if any.
  Seconds created_at = 0;
  std::optional<Seconds> expires_at;
  bool revoked = false;
  std::string project;  // The one whose builds it may record, if it is bound to one.
  bool may_record_main = false;

  bool may_record() const { return role == Role::user || role == Role::admin || !project.empty(); }
  bool works_at(Seconds wall) const { return !revoked && (!expires_at || wall < *expires_at); }
};

struct Flake;
struct NewBuildPart;
struct StoredPart;

// Changes to what is stored beside the scheduler's state, each synced by itself. It shares the one writing connection,
// so only the state thread may use it.
class Catalog {
 public:
  explicit Catalog(Database& database) : database_(database) {}

  std::string coordinator_id();
  std::vector<Token> tokens();
  void save(const Token& token);
  void forget_token(const std::string& name);
  // Its definition; null if there is none.
  Json target(const std::string& name);
  void save_target(const std::string& name, const Json& definition, Seconds now);
  void delete_target(const std::string& name);
  void mark_expired(const std::vector<GrindId>& grinds);
  // Its files are then kept for as long as the grind's.
  void save_candidate(GrindId grind, const std::string& value, const Json& spec);
  void move_cursor(const std::string& consumer, int64_t event);
  // These become the only consumers whose names have the prefix. One that is new starts at the end of the log.
  void set_consumers(const std::string& prefix, const Strings& consumers);

  // (build_rows.cpp)
  StoredPart save_build_part(const NewBuildPart& part);
  void save_flakes(const std::vector<Flake>& flakes, Seconds now);
  void delete_builds(const std::vector<int64_t>& builds);
  // Whatever only deleted builds used.
  void delete_remains_of_builds();

  void add(const Inquiry& inquiry) { insert_inquiry(database_, inquiry); }
  void update(const Inquiry& inquiry) { update_inquiry(database_, inquiry); }
  void mark_cancelling(GrindId inquiry) { database_.run("UPDATE inquiries SET cancelling = 1 WHERE id = ?", inquiry); }

 private:
  Database& database_;
};

}  // namespace grinder
