#include "coordinator/store/inquiry_rows.hpp"

#include "coordinator/store/event_rows.hpp"

namespace grinder {

std::vector<Inquiry> read_inquiries(Database& database, const InquiryFilter& filter) {
  // Each condition is left out unless it is given, so that its index can serve.
  const std::string conditions =
      std::string(filter.kind ? "kind = ?1 AND " : "") + (filter.id ? "id = ?2 AND " : "") +
      (filter.idempotency_key ? "idempotency_key = ?3 AND " : "") + (filter.build ? "build = ?4 AND " : "") +
      (filter.started_by ? "started_by = ?5 AND " : "") + (filter.only_unfinished ? "ended_at IS NULL AND " : "");
  std::vector<Inquiry> inquiries;
  for (Query row = database.query(
           "SELECT id, kind, name, started_by, owner, idempotency_key, request_hash, created_at, goal, warnings, "
           "build, state, cancelling, steps, report, ended_at FROM inquiries WHERE " +
               conditions + "id < ?6 ORDER BY id DESC LIMIT ?7",
           filter.kind ? name_of(*filter.kind) : "", filter.id, filter.idempotency_key, filter.build, filter.started_by,
           filter.before, filter.limit);
       row.next();) {
    inquiries.push_back({row.integer(),
                         row.text() == name_of(InquiryKind::hunt) ? InquiryKind::hunt : InquiryKind::triage, row.text(),
                         row.text(), row.text(), row.text(), row.text(), row.real(), Json::parse(row.text()),
                         Json::parse(row.text()).texts(), row.integer(), static_cast<GrindState>(row.integer()),
                         row.integer() != 0, Json::parse(row.text()), Json::parse(row.text()), row.real_or_null()});
  }
  return inquiries;
}

void insert_inquiry(Database& database, const Inquiry& inquiry) {
  database.run(
      "INSERT INTO inquiries (id, kind, name, started_by, owner, idempotency_key, request_hash, created_at, goal, "
      "warnings, build, state, steps, report) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      inquiry.id, name_of(inquiry.kind), inquiry.name, inquiry.started_by, inquiry.owner,
      unless_empty(inquiry.idempotency_key), inquiry.request_hash, inquiry.created_at, inquiry.goal.dump(),
      Json(inquiry.warnings).dump(), inquiry.build, inquiry.state, inquiry.steps.dump(), inquiry.report.dump());
}

void update_inquiry(Database& database, const Inquiry& inquiry) {
  Transaction transaction(database, Database::Access::write);
  if (inquiry.ended_at) {
    database.run(
        "INSERT INTO events (kind, grind, verdict, at) SELECT ?, id, ?, ? FROM inquiries WHERE id = ? AND ended_at IS "
        "NULL",
        GrindEvent::Kind::inquiry_ended, Verdict::no_verdict, inquiry.ended_at, inquiry.id);
  }
  database.run("UPDATE inquiries SET state = ?, steps = ?, report = ?, ended_at = ? WHERE id = ?", inquiry.state,
               inquiry.steps.dump(), inquiry.report.dump(), inquiry.ended_at, inquiry.id);
  transaction.commit();
}

}  // namespace grinder
