#pragma once

#include <optional>
#include <vector>

#include "coordinator/scheduling/records.hpp"
#include "coordinator/store/sqlite.hpp"

// An inquiry is a series of grinds that the coordinator chooses itself, one by one. It is numbered among the grinds.
namespace grinder {

// The names are stored.
enum class InquiryKind : uint8_t { hunt, triage };

inline std::string name_of(InquiryKind kind) {
  return kind == InquiryKind::hunt ? "hunt" : "triage";
}

struct Inquiry {
  GrindId id = 0;
  InquiryKind kind = InquiryKind::hunt;
  std::string name;
  std::string started_by;
  AgentId owner;  // The private agent that alone serves it, if any.
  std::string idempotency_key;
  std::string request_hash;
  Seconds created_at = 0;
  Json goal;
  Strings warnings;
  int64_t build = 0;  // The CI build that it is about, if any.
  // The rest changes as it goes on.
  GrindState state = GrindState::running;
  bool cancelling = false;
  Json steps = Json::array();  // For each, its grind's number, or why it could not be started.
  Json report;                 // What it has found, as the API gives it.
  std::optional<Seconds> ended_at;
};

struct InquiryFilter {
  std::optional<InquiryKind> kind;
  std::optional<GrindId> id;
  std::optional<std::string> idempotency_key;
  std::optional<int64_t> build;
  std::optional<std::string> started_by;
  bool only_unfinished = false;
  GrindId before = INT64_MAX;
  int64_t limit = 1;
};

// Newest first.
std::vector<Inquiry> read_inquiries(Database& database, const InquiryFilter& filter);

void insert_inquiry(Database& database, const Inquiry& inquiry);
// Its end goes into the log of events, in the same transaction. `cancelling` is left as it is.
void update_inquiry(Database& database, const Inquiry& inquiry);

}  // namespace grinder
