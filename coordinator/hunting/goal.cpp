#include "coordinator/hunting/goal.hpp"

namespace grinder {

Json to_json(const HuntGoal& goal) {
  Json machines = Json::array();
  for (const Machine& machine : goal.machines) machines.push(to_json(machine));
  Json failure;
  if (goal.failure)
    failure.set("signature", goal.failure->signature)
        .set("title", goal.failure->title)
        .set("is_timeout", goal.failure->is_timeout);
  return Json::object({{"base", goal.base},
                       {"budget", goal.budget},
                       {"most_runs", goal.most_runs},
                       {"machines", machines},
                       {"agents", goal.agents},
                       {"width", goal.width},
                       {"chaos", goal.chaos},
                       {"case", goal.test_case},
                       {"failure", failure},
                       {"like", goal.like},
                       {"like_cases", goal.like_cases},
                       {"known_slowest", goal.known_slowest},
                       {"failed_shuffled", goal.failed_shuffled},
                       {"items", goal.items},
                       {"bisection", goal.bisection}});
}

HuntGoal load_hunt_goal(const Json& stored) {
  HuntGoal goal{.base = stored["base"],
                .budget = stored["budget"].number(),
                .most_runs = stored["most_runs"].integer(),
                .agents = static_cast<size_t>(stored["agents"].integer()),
                .width = stored["width"].integer(),
                .chaos = stored["chaos"].texts(),
                .test_case = stored["case"].text(),
                .like = stored["like"].text(),
                .like_cases = stored["like_cases"].texts(),
                .known_slowest = stored["known_slowest"].number(),
                .failed_shuffled = stored["failed_shuffled"].flag(),
                .items = stored["items"].texts(),
                .bisection = stored["bisection"]};
  if (const Json& failure = stored["failure"]; !failure.is_null())
    goal.failure = {.signature = failure["signature"].text(),
                    .title = failure["title"].text(),
                    .is_timeout = failure["is_timeout"].flag()};
  for (const Json& machine : stored["machines"].items()) goal.machines.push_back(load_machine(machine));
  return goal;
}

}  // namespace grinder
