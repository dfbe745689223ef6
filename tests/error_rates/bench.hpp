#pragma once

#include <deque>
#include <functional>

#include "coordinator/analysis/conclusions.hpp"
#include "coordinator/scheduling/scheduler.hpp"
#include "coordinator/search/strategies.hpp"
#include "schema/model/agent_spec.hpp"

namespace grinder {

struct Draw {
  bool fails = false;
  Seconds seconds = 1;
  int line = 7;  // Of the assertion that fails.
};

// Writing out the findings after every run would take half of the time, and only the last are read.
class FindingsAtTheEnd final : public Strategy {
 public:
  static std::unique_ptr<Strategy> make(const Spec& spec, const Json& findings) {
    std::unique_ptr<Strategy> strategy = make_strategy(spec, findings);
    if (!spec.search.chooses_runs()) return strategy;
    return std::make_unique<FindingsAtTheEnd>(std::move(strategy));
  }

  explicit FindingsAtTheEnd(std::unique_ptr<Strategy> real) : real_(std::move(real)) {}

  void observe(const Observation& run) override { real_->observe(run); }
  bool is_done() const override { return real_->is_done(); }
  bool wants(const std::string& agent) const override { return real_->wants(agent); }
  std::string value_for(RunNumber run) const override { return real_->value_for(run); }
  Json findings() const override { return is_done() ? real_->findings() : Json(); }

 private:
  std::unique_ptr<Strategy> real_;
};

// Agents that do at once what they are told, and the facts that a store would hold.
class Bench {
 public:
  using Script = std::function<Draw(size_t host, const AssignedRun& run)>;

  Bench(const std::vector<Machine>& hosts, int slots, Json fields)
      : slots_(slots), queues_(hosts.size()), busy_(hosts.size()) {
    for (Machine host : hosts) {
      host.abilities = own_abilities();
      scheduler_.on_hello({host, slots, "s"}, {}, {});
      index_of_[host.name] = names_.size();
      names_.push_back(host.name);
    }
    grind.spec = parse_spec(fields.set("command", Strings{"test"}));
    scheduler_.submit({.spec = grind.spec}, 1, "", {});
  }

  // `look` is called after each result.
  const GrindFacts& run(const Script& script, const std::function<void()>& look = {}) {
    for (apply(scheduler_.advance({time_, time_})); !grind.record.ended_at; apply(scheduler_.advance({time_, time_}))) {
      if (look) look();
      for (size_t host = 0; host < queues_.size(); ++host) {
        for (; busy_[host] < slots_ && !queues_[host].empty(); ++busy_[host], queues_[host].pop_front()) {
          const Draw draw = script(host, queues_[host].front());
          running_.insert({time_ + draw.seconds, {host, queues_[host].front(), draw}});
        }
      }
      if (running_.empty()) throw std::logic_error("the grind is stuck");
      time_ = running_.begin()->first;
      const Running ended = running_.extract(running_.begin()).mapped();
      --busy_[ended.host];
      RunResult result = result_of(ended.draw.fails ? Outcome::fail : Outcome::pass, "");
      if (ended.draw.fails) {
        result.judgement.signature = signature_at(ended.draw.line);
        result.judgement.title = title_at(ended.draw.line);
      }
      result.slot_seconds = ended.draw.seconds;
      scheduler_.on_reports(names_[ended.host], {0, {{{1, ended.run.run, ended.run.serial}, result}}}, {time_, time_});
    }
    return grind;
  }

  Seconds time() const { return time_; }
  static std::string signature_at(int line) { return "bug" + std::to_string(line); }
  static std::string title_at(int line) {
    return "AssertionError in test_drain (queue.py:" + std::to_string(line) + "): an item was lost";
  }

  GrindFacts grind;

 private:
  struct Running {
    size_t host;
    AssignedRun run;
    Draw draw;
  };

  void apply(const Effects& effects) {
    grind.machines.insert(effects.changes.machines.begin(), effects.changes.machines.end());
    for (const auto& [id, record] : effects.changes.grinds) grind.record = record;
    for (const FinishedRun& run : effects.changes.runs) {
      if (run.is_control()) {
        ++grind.control[run.result.judgement.outcome];
        continue;
      }
      const auto [cell, is_new] = cell_of_.try_emplace({run.variant, *run.machine}, grind.cells.size());
      if (is_new) grind.cells.push_back({run.variant, *run.machine});
      ++grind.cells[cell->second].counts[run.result.judgement.outcome];
      if (is_failure(run.result.judgement.outcome) && grind.groups.empty())
        grind.groups.push_back({run.result.judgement.signature, run.result.judgement.title});
    }
    for (const auto& [agent, message] : effects.messages) {
      std::deque<AssignedRun>& queue = queues_[index_of_.at(agent)];
      if (const auto* assign = std::get_if<Assign>(&message))
        queue.insert(queue.end(), assign->runs.begin(), assign->runs.end());
    }
  }

  Scheduler scheduler_{{}, FindingsAtTheEnd::make, 30, {}};
  int slots_;
  Seconds time_ = 0;
  Strings names_;
  std::map<std::string, size_t> index_of_;
  std::map<std::pair<int, MachineId>, size_t> cell_of_;
  std::vector<std::deque<AssignedRun>> queues_;
  std::vector<int> busy_;
  std::multimap<Seconds, Running> running_;
};

}  // namespace grinder
