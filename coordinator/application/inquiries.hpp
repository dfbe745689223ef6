#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "coordinator/application/catalog_writer.hpp"
#include "coordinator/application/grinds.hpp"
#include "coordinator/steps/step.hpp"
#include "coordinator/steps/step_result.hpp"

namespace grinder {

// How one kind of inquiry goes on, and what it has to say so far. It must depend on nothing but its arguments.
struct InquiryPlan {
  Json report;
  std::optional<Step> next;  // Nothing once it has its answer.
  Draft draft;               // That starts that step.
  Strings wanted_cases;      // Their results are read even if they are not among a suite's worst.
};
// Set if the inquiry was cancelled, to what its unfinished step had taken by then.
using Cancellation = std::optional<Spending>;
using Planner = std::function<InquiryPlan(const Inquiry&, std::span<const StepResult>, const Cancellation& cancelled)>;

// From "for", or from the stop rule that --for stands for elsewhere. Throws BadInput for any other stop rule.
Seconds budget_in(const Field& request);

uint64_t seed_of_step(const Json& base, size_t step);

// Carries inquiries out, each on a thread of its own, which mostly waits for a grind. Each step is stored before the
// next is chosen, and is started with a key of its own, so a restart repeats none. Any thread but the state thread may
// use this.
class Inquiries {
 public:
  Inquiries(Grinds& grinds, StateThread& state, CatalogWriter& catalog, ReaderPool& readers,
            std::map<InquiryKind, Planner> planners)
      : grinds_(grinds), state_(state), catalog_(catalog), readers_(readers), planners_(std::move(planners)) {}
  ~Inquiries() { join(); }

  // The one that this request has started already, if any. Throws Conflict.
  std::optional<GrindId> repeat_of(const Inquiry& inquiry);
  // Gives it its number. Throws Conflict or Unavailable.
  GrindId start(Inquiry inquiry);
  // Throws NotFound.
  Inquiry find(GrindId id, InquiryKind kind);
  // Throws Forbidden.
  void cancel(const Inquiry& inquiry, const Requester& requester);

  // Takes up those that the last coordinator left. A temporary one has no farm, and so takes only those of terminals.
  void resume(bool only_local);
  // They stay as they are stored, for the next coordinator.
  void stop();
  void join();

 private:
  // Shared with callbacks that may outlive this.
  struct Signals {
    std::mutex mutex;
    std::condition_variable changed;
    bool stopping = false;
    bool cancelling = false;
    bool step_has_ended = false;
    bool is_done = false;

    void raise(bool Signals::* flag);
    bool has(bool Signals::* flag);
  };
  struct Driver {
    std::shared_ptr<Signals> signals;
    std::thread thread;
  };

  void launch(Inquiry inquiry);
  void drive(Inquiry inquiry, const std::shared_ptr<Signals>& signals);
  // False once it has ended.
  bool advance(Inquiry& inquiry, std::vector<StepResult>& results, const std::shared_ptr<Signals>& signals);
  Json start_step(const Inquiry& inquiry, Draft draft, Signals& signals);
  void await_end(GrindId step, const std::shared_ptr<Signals>& signals);
  void finish(Inquiry& inquiry, Json report, GrindState state);

  Grinds& grinds_;
  StateThread& state_;
  CatalogWriter& catalog_;
  ReaderPool& readers_;
  std::map<InquiryKind, Planner> planners_;
  std::mutex starting_;
  std::mutex mutex_;
  std::map<GrindId, Driver> drivers_;
  bool stopping_ = false;
};

}  // namespace grinder
