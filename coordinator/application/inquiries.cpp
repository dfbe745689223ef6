#include "coordinator/application/inquiries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/application/step_results.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"
#include "schema/model/field_checks.hpp"

namespace grinder {
namespace {

constexpr size_t most_at_once = 200;

const std::string& question_of_step(const Json& report, GrindId step) {
  for (const Json& answered : report["steps"].items()) {
    if (answered["id"].integer() == step) return answered["question"].text();
  }
  return report["question"].text();
}

}  // namespace

Seconds budget_in(const Field& request) {
  constexpr Seconds usual = 600;
  for (const auto& [rule, value] :
       request["stop"] ? request["stop"].members() : std::vector<std::pair<std::string, Field>>()) {
    if (rule != "seconds" && value) value.refuse("this decides itself when to stop; --for gives its budget");
  }
  const Field given = request["for"] || !request["stop"] ? request["for"] : request["stop"]["seconds"];
  return given ? check::duration(given).number() : usual;
}

uint64_t seed_of_step(const Json& base, size_t step) {
  return scramble(base["seed"].integer() * 1000 + step) % 1'000'000'000;
}

void Inquiries::Signals::raise(bool Signals::* flag) {
  const std::lock_guard lock(mutex);
  this->*flag = true;
  changed.notify_all();
}

bool Inquiries::Signals::has(bool Signals::* flag) {
  const std::lock_guard lock(mutex);
  return this->*flag;
}

std::optional<GrindId> Inquiries::repeat_of(const Inquiry& inquiry) {
  if (inquiry.idempotency_key.empty()) return std::nullopt;
  const std::vector<Inquiry> earlier = readers_.borrow()->inquiries({.idempotency_key = inquiry.idempotency_key});
  if (earlier.empty()) return std::nullopt;
  if (earlier[0].request_hash == inquiry.request_hash) return earlier[0].id;
  throw Conflict(
      fmt::format("this Idempotency-Key started {} {} with another request", name_of(earlier[0].kind), earlier[0].id));
}

GrindId Inquiries::start(Inquiry inquiry) {
  const std::lock_guard lock(starting_);
  if (const auto earlier = repeat_of(inquiry)) return *earlier;
  if (readers_.borrow()->inquiries({.only_unfinished = true, .limit = most_at_once}).size() == most_at_once)
    throw Conflict(
        fmt::format("the limit is {} hunts and triages at once; wait for one to end, or cancel it", most_at_once));
  inquiry.created_at = wall_now();
  inquiry.report = planners_.at(inquiry.kind)(inquiry, {}, std::nullopt).report;
  catalog_.change([&](Catalog& catalog, Service& service) {
    inquiry.id = service.take_number();
    catalog.add(inquiry);
    service.open_inquiry(inquiry.id);
  });
  launch(inquiry);
  return inquiry.id;
}

Inquiry Inquiries::find(GrindId id, InquiryKind kind) {
  std::vector<Inquiry> found = readers_.borrow()->inquiries({.kind = kind, .id = id});
  if (found.empty()) throw NotFound(fmt::format("there is no {} {}", name_of(kind), id));
  return std::move(found[0]);
}

void Inquiries::cancel(const Inquiry& inquiry, const Requester& requester) {
  if (requester.role == Role::trigger && inquiry.started_by != requester.name)
    throw Forbidden("a trigger token can cancel only what it started");
  if (inquiry.ended_at) return;
  catalog_.change([&](Catalog& catalog) { catalog.mark_cancelling(inquiry.id); });
  launch(find(inquiry.id, inquiry.kind));
}

void Inquiries::resume(bool only_local) {
  for (Inquiry& inquiry : readers_.borrow()->inquiries({.only_unfinished = true, .limit = INT64_MAX})) {
    state_.call([&](Service& service) { service.open_inquiry(inquiry.id); });
    if (!only_local || !inquiry.owner.empty()) launch(std::move(inquiry));
  }
}

// One that has a thread already only hears that it is cancelled.
void Inquiries::launch(Inquiry inquiry) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || inquiry.ended_at) return;
  const auto [entry, is_new] = drivers_.try_emplace(inquiry.id, Driver{std::make_shared<Signals>()});
  Driver& driver = entry->second;
  if (inquiry.cancelling) driver.signals->raise(&Signals::cancelling);
  if (!is_new) return;
  driver.thread = std::thread([this, own = std::move(inquiry), signals = driver.signals] { drive(own, signals); });
  for (auto other = drivers_.begin(); other != drivers_.end();) {
    const bool is_done = other->second.signals->has(&Signals::is_done);
    if (is_done) other->second.thread.join();
    other = is_done ? drivers_.erase(other) : std::next(other);
  }
}

void Inquiries::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (auto& [id, driver] : drivers_) driver.signals->raise(&Signals::stopping);
}

void Inquiries::join() {
  stop();
  const std::lock_guard lock(mutex_);
  for (auto& [id, driver] : drivers_) driver.thread.join();
  drivers_.clear();
}

void Inquiries::drive(Inquiry inquiry, const std::shared_ptr<Signals>& signals) {
  std::vector<StepResult> results;
  std::string problem;
  for (bool goes_on = true; goes_on && !signals->has(&Signals::stopping);) {
    try {
      if (problem.empty()) {
        goes_on = advance(inquiry, results, signals);
        continue;
      }
      Json report = inquiry.report;
      finish(inquiry,
             report.set("finding", inquiry.kind == InquiryKind::hunt ? "no_verdict" : "unknown")
                 .set("summary", "No verdict: grinder itself failed: " + problem),
             GrindState::done);
      goes_on = false;
    } catch (const Unavailable&) {
      sleep_for(0.5);
    } catch (const std::exception& error) {
      problem = error.what();
      if (!signals->has(&Signals::stopping))
        log::warn(fmt::format("{} {} cannot go on: {}", name_of(inquiry.kind), inquiry.id, problem));
    }
  }
  signals->raise(&Signals::is_done);
}

bool Inquiries::advance(Inquiry& inquiry, std::vector<StepResult>& results, const std::shared_ptr<Signals>& signals) {
  const Planner& planner = planners_.at(inquiry.kind);
  InquiryPlan plan = planner(inquiry, results, std::nullopt);
  const auto cancelled = [&](const Spending& unfinished) {
    finish(inquiry, planner(inquiry, results, unfinished).report, GrindState::cancelled);
    return false;
  };
  if (!plan.next) {
    finish(inquiry, plan.report, GrindState::done);
    return false;
  }
  if (results.size() == inquiry.steps.items().size()) {
    if (signals->has(&Signals::cancelling)) return cancelled({});
    Inquiry next = inquiry;
    next.steps.push(start_step(inquiry, std::move(plan.draft), *signals));
    next.report = plan.report.set("question", plan.next->question);
    catalog_.change([&](Catalog& catalog) { catalog.update(next); });
    inquiry = std::move(next);
  }
  const Json& step = inquiry.steps.items()[results.size()];
  if (step.integer() == 0) {
    results.push_back(
        {.problem = step.text(), .whole = {.settings = std::vector<SettingResult>(plan.next->settings.size())}});
    return true;
  }
  // Its runs would be taken for the answer to another question.
  if (question_of_step(inquiry.report, step.integer()) != plan.next->question)
    throw std::runtime_error("another release began it, and chose other steps. Start it again");
  await_end(step.integer(), signals);
  const GrindFacts grind = grinds_.facts(step.integer());
  if (grind.record.state == GrindState::cancelled) return cancelled(spending_of(grind));
  if (grind.record.ended_at)
    results.push_back(result_of_step(*plan.next, grind, plan.wanted_cases, *readers_.borrow()));
  return true;
}

Json Inquiries::start_step(const Inquiry& inquiry, Draft draft, Signals& signals) {
  draft.step_of = inquiry.id;
  draft.owner = inquiry.owner;
  // No client knows this time in advance, so none can take the key.
  const IdempotencyKey key{
      fmt::format("step {} of {} at {}", inquiry.steps.items().size(), inquiry.id, inquiry.created_at)};
  try {
    return grinds_.start(draft, {inquiry.started_by, Role::user}, key);
  } catch (const Unavailable&) {
    throw;
  } catch (const std::runtime_error& error) {
    // A fetch that the coordinator's end cuts short has not failed.
    if (signals.has(&Signals::stopping)) throw;
    return error.what();
  }
}

void Inquiries::await_end(GrindId step, const std::shared_ptr<Signals>& signals) {
  constexpr Seconds patience = 60;
  const bool is_cancelling = signals->has(&Signals::cancelling);
  state_.call([&](Service& service) {
    if (is_cancelling) service.cancel(step);
    service.await_end(step, patience, [signals] { signals->raise(&Signals::step_has_ended); });
  });
  std::unique_lock lock(signals->mutex);
  signals->changed.wait(
      lock, [&] { return signals->stopping || signals->step_has_ended || signals->cancelling != is_cancelling; });
  signals->step_has_ended = false;
}

void Inquiries::finish(Inquiry& inquiry, Json report, GrindState state) {
  inquiry.report = std::move(report);
  inquiry.state = state;
  inquiry.ended_at = wall_now();
  catalog_.change([&](Catalog& catalog, Service& service) {
    catalog.update(inquiry);
    service.close_inquiry(inquiry.id);
  });
}

}  // namespace grinder
