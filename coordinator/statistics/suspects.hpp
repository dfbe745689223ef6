#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/statistics/trials.hpp"
#include "schema/model/machine.hpp"

// Which label, pair of labels or host the failures follow. docs/methods.md gives the method.
namespace grinder {

// Explanations that select the same hosts among those that have run.
struct Tie {
  Strings explanations;  // Each is valid for --on. None for "no label": some hosts that share nothing.
  double share = 0;
  Trials inside;
  std::vector<size_t> hosts;  // Those of them that have run.
  bool has_label = false;
};

struct Suspects {
  enum class Finding : uint8_t { no_evidence, differ, named };

  Finding finding = Finding::no_evidence;
  double log_evidence = 0;
  std::vector<Tie> leaders;             // The likeliest few, in order.
  std::vector<double> next_run_values;  // By host: how much a run there could tell.
  std::optional<size_t> next;           // Of a named tie, a host that splits it; otherwise the most telling.
};

// All the explanations that a fleet allows. They are listed before any result is seen, idle hosts included, so that
// looking at many cannot make one seem likely.
class Explanations {
 public:
  explicit Explanations(const std::vector<Machine>& hosts);

  // By host.
  Suspects weigh(const std::vector<Trials>& results) const;

 private:
  using Hosts = std::vector<uint64_t>;  // A bit for each.

  // Labels that select the same hosts are scored once.
  struct LabelClass {
    Strings labels;
    Hosts hosts;
  };

  // One class, two, or one host.
  struct Explanation {
    int first = -1;
    int second = -1;
    int host = -1;
    double log_weight = 0;
  };

  friend class Weighing;

  Hosts hosts_of(const Explanation& explanation) const;
  Strings wordings(const Explanation& explanation) const;

  Strings names_;
  std::vector<LabelClass> classes_;
  std::vector<Explanation> all_;
};

}  // namespace grinder
