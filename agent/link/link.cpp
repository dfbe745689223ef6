#include "agent/link/link.hpp"

#include <algorithm>
#include <utility>

#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {
namespace {

// Results that come quicker than this share a message, and so a commit.
constexpr Seconds batching_delay = 0.02;
// Nobody is waiting to hear of a pass, and each commit costs as much as starting several quick runs.
constexpr Seconds batching_delay_for_passes = 0.25;
// A batch is about a second's work, so runs that have waited this long are stuck behind something.
constexpr Seconds longest_queueing = 3;
constexpr size_t message_target_bytes = 4 << 20;

}  // namespace

Link::Link(Hello identity, LinkHost& host, Spool& spool, const Clock& clock)
    : identity_(std::move(identity)), host_(host), spool_(spool), clock_(clock) {
  for (std::string& line : spool_.load()) {
    spooled_bytes_ += line.size();
    try {
      const Ticket ticket = parse_report(Field(Json::parse(line))).ticket;
      outbox_bytes_ += line.size();
      outbox_.push_back({ticket, std::nullopt, std::move(line)});
    } catch (const BadInput& error) {
      log::warn(std::string("skipped a damaged result in the spool; its run will be tried again: ") + error.what());
    }
  }
}

void Link::on_connected() {
  Hello hello = identity_;
  hello.held = backlog_.tickets();
  for (const Outgoing& outgoing : outbox_) hello.held.push_back(outgoing.ticket);
  sent_ = 0;
  connected_ = true;
  host_.send(encode(AgentMessage(std::move(hello))));
}

void Link::on_message(const CoordinatorMessage& message) {
  if (const auto* assign = std::get_if<Assign>(&message)) on_assign(*assign);
  if (const auto* stop = std::get_if<Stop>(&message)) on_stop(*stop);
  if (const auto* ack = std::get_if<Ack>(&message)) on_ack(*ack);
  if (std::holds_alternative<Welcome>(message)) {
    welcomed_ = true;
    flush();
  }
}

void Link::on_assign(const Assign& assign) {
  const GrindKey key = assign.budget.grind;
  try {
    if (backlog_.grind(key) == nullptr)
      backlog_.add_grind({key, assign.grind_id, parse_spec(with_hints(assign.spec, assign.hints))});
    for (const AssignedRun& run : assign.runs) {
      if (run.variant >= std::ssize(backlog_.grind(key)->spec.variants))
        throw BadInput("variant", "there is no such one");
    }
  } catch (const BadInput& error) {
    const RunResult result =
        result_of(Outcome::error, std::string("this agent may be too old for the grind: ") + error.what());
    for (const AssignedRun& run : assign.runs) report({{key, run.run, run.serial}, result});
    return flush();
  }
  backlog_.set_budget(assign.budget);
  backlog_.add_runs(key, assign.runs, clock_.now().steady);
  if (is_resting()) give_back(backlog_.give_back_all());
}

void Link::on_stop(const Stop& stop) {
  give_back(backlog_.give_back(stop.grind));
  if (stop.kill) host_.kill_runs_of(stop.grind);
  if (stop.ended) backlog_.mark_ended(stop.grind);
  for (const GrindKey key : backlog_.forget_ended()) host_.forget(key);
}

void Link::on_ack(const Ack& ack) {
  for (; acknowledged_ < ack.sequence && sent_ > 0; ++acknowledged_, --sent_) {
    const Outgoing& stored = outbox_.front();
    if (stored.outcome) backlog_.note_unacknowledged(stored.ticket.grind, *stored.outcome, -1);
    outbox_bytes_ -= stored.encoded.size();
    outbox_.pop_front();
  }
  for (const Budget& budget : ack.budgets) backlog_.set_budget(budget);
  compact_spool();
}

// Acknowledged lines may stay a while: the coordinator knows a repeat when it sees one.
void Link::compact_spool() {
  const bool mostly_stale = spooled_bytes_ > (256 << 10) && spooled_bytes_ > 4 * outbox_bytes_;
  if (!outbox_.empty() && !mostly_stale) return;
  Strings lines;
  for (const Outgoing& outgoing : outbox_) lines.push_back(outgoing.encoded);
  spool_.replace(lines);
  spooled_bytes_ = outbox_bytes_;
}

void Link::finish(const Task& task, RunResult result) {
  const GrindKey key = task.grind->key;
  backlog_.finish(task, result.judgement.outcome);
  report({task.ticket(), std::move(result)}, !task.is_control);
  // Waiting to batch is free only while there is work in hand.
  if (backlog_.is_paused(key) || backlog_.queued(key) < static_cast<size_t>(identity_.slots)) flush();
  for (const GrindKey ended : backlog_.forget_ended()) host_.forget(ended);
}

void Link::set_pause(const Pause& pause) {
  if (std::exchange(identity_.pause, pause) == pause) return;
  if (connected_) host_.send(encode(AgentMessage(pause)));
  if (is_resting()) give_back(backlog_.give_back_all());
}

void Link::leave() {
  leaving_ = true;
  flush();
  if (welcomed_) host_.send(encode(AgentMessage(Goodbye{})));
  give_back(backlog_.give_back_all());
}

void Link::give_back(const std::vector<Ticket>& tickets) {
  for (const Ticket& ticket : tickets) report({ticket, std::nullopt});
  flush();
}

void Link::report(const AttemptReport& report, bool is_tallied) {
  Outgoing outgoing{report.ticket, std::nullopt, encode_report(report)};
  if (report.result && is_tallied) {
    outgoing.outcome = report.result->judgement.outcome;
    backlog_.note_unacknowledged(report.ticket.grind, *outgoing.outcome, 1);
  }
  spool_.append(outgoing.encoded);
  spooled_bytes_ += outgoing.encoded.size();
  outbox_bytes_ += outgoing.encoded.size();
  outbox_.push_back(std::move(outgoing));
  const bool can_wait = report.result && report.result->judgement.outcome == Outcome::pass;
  const Seconds due = clock_.now().steady + (can_wait ? batching_delay_for_passes : batching_delay);
  flush_at_ = std::min(due, flush_at_.value_or(due));
}

void Link::flush() {
  flush_at_.reset();
  // Only so much is sent ahead of the acknowledgements, so that the socket's queue stays small.
  size_t in_flight = 0;
  for (size_t index = 0; index < sent_; ++index) in_flight += outbox_[index].encoded.size();
  while (welcomed_ && sent_ < outbox_.size() && in_flight < 4 * message_target_bytes) {
    Strings items;
    for (size_t bytes = 0; sent_ < outbox_.size() && bytes < message_target_bytes; ++sent_) {
      items.push_back(outbox_[sent_].encoded);
      bytes += items.back().size();
      in_flight += items.back().size();
    }
    host_.send(encode_reports(acknowledged_ + static_cast<int64_t>(sent_), items));
  }
  if (welcomed_ && sent_ < outbox_.size()) flush_at_ = clock_.now().steady + batching_delay;
}

std::optional<Seconds> Link::next_deadline() const {
  if (!welcomed_) return std::nullopt;
  const std::optional<Seconds> oldest = backlog_.oldest_returnable();
  if (!oldest) return flush_at_;
  return std::min(*oldest + longest_queueing, flush_at_.value_or(*oldest + longest_queueing));
}

void Link::on_time() {
  if (welcomed_) give_back(backlog_.give_back_queued_before(clock_.now().steady - longest_queueing));
}

}  // namespace grinder
