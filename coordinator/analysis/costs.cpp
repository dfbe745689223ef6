#include "coordinator/analysis/costs.hpp"

#include <algorithm>
#include <cmath>

#include "schema/model/limit_scale.hpp"

namespace grinder {
namespace {

// Times that differ by less than this could be the machine's own noise.
constexpr double noticeable = 1.15;
constexpr int64_t runs_to_judge = 3;

class GeometricMean {
 public:
  void add(double value, double base) {
    if (value <= 0 || base <= 0) return;
    log_sum_ += std::log(value / base);
    ++count_;
  }
  std::optional<double> value() const {
    return count_ == 0 ? std::nullopt : std::optional(std::exp(log_sum_ / count_));
  }

 private:
  double log_sum_ = 0;
  int count_ = 0;
};

double mean_instructions(const VariantMeasures& measures, const std::string& agent) {
  if (!measures.counts.contains(agent)) return 0;
  const CountRange& first = measures.counts.at(agent).events.at(0);
  return first.name == "Ir" ? first.sum / static_cast<double>(first.runs) : 0;
}

std::optional<Seconds> passing_time(const VariantMeasures& measures, const std::string& agent) {
  if (!measures.costs.contains(agent)) return std::nullopt;
  const Histogram& times = measures.costs.at(agent).passes[Costs::wall];
  return times.runs() == 0 ? std::nullopt : std::optional(times.mean());
}

Crowding::Finding judge_crowding(const Crowding& crowding) {
  using enum Crowding::Finding;
  if (crowding.time < noticeable) return no_slower;
  if (crowding.instructions > 1.02) return more_work;
  const bool mostly_off_cpu = crowding.time / crowding.cpu >= noticeable || crowding.cpu < noticeable;
  if (crowding.instructions) return mostly_off_cpu ? same_work_waiting_off_cpu : same_work_waiting_on_cpu;
  if (crowding.cpu < noticeable) return waiting;
  return mostly_off_cpu ? waiting_and_more_cpu : more_cpu;
}

}  // namespace

CostRatios cost_ratios(const VariantMeasures& baseline, const VariantMeasures& variant) {
  std::array<GeometricMean, 5> means;
  int agents = 0;
  for (const auto& [agent, costs] : variant.costs) {
    if (!baseline.costs.contains(agent)) continue;
    ++agents;
    const Costs::Histograms& own = costs.typical();
    const Costs::Histograms& base = baseline.costs.at(agent).typical();
    means[0].add(own[Costs::wall].median(), base[Costs::wall].median());
    means[1].add(own[Costs::wall].quantile(0.95), base[Costs::wall].quantile(0.95));
    means[2].add(own[Costs::cpu].median(), base[Costs::cpu].median());
    means[3].add(own[Costs::memory].median(), base[Costs::memory].median());
    means[4].add(mean_instructions(variant, agent), mean_instructions(baseline, agent));
  }
  return {agents, means[0].value(), means[1].value(), means[2].value(), means[3].value(), means[4].value()};
}

bool differ_only_in_width(const Variant& one, Variant other) {
  if (std::exchange(other.parallel, one.parallel) == one.parallel) return false;
  other.name = one.name;
  other.timeout = one.timeout;
  other.silence = one.silence;
  other.inherits_timeout = one.inherits_timeout;
  other.inherits_silence = one.inherits_silence;
  return other == one;
}

std::optional<Crowding> crowding_of(const GrindFacts& grind, int variant, const CostRatios& ratios) {
  const Variant& base = grind.spec.variants[0];
  const Variant& own = grind.spec.variants[variant];
  if (!differ_only_in_width(base, own) || !ratios.time || !ratios.cpu) return std::nullopt;
  const int narrow = std::min(base.parallel.value_or(max_slots), own.parallel.value_or(max_slots));
  if (grind.most_slots() <= narrow) return std::nullopt;
  if (std::min(grind.total_of(0).runs(), grind.total_of(variant).runs()) < runs_to_judge) return std::nullopt;
  const bool is_wider = own.parallel.value_or(max_slots) > base.parallel.value_or(max_slots);
  const auto crowded = [&](double ratio) { return is_wider ? ratio : 1 / ratio; };
  Crowding crowding{
      .wider_variant = is_wider ? own.name : base.name, .time = crowded(*ratios.time), .cpu = crowded(*ratios.cpu)};
  if (ratios.instructions) crowding.instructions = crowded(*ratios.instructions);
  crowding.finding = judge_crowding(crowding);
  return crowding;
}

std::optional<ScaledLimit> scaled_limit(const GrindFacts& grind, int variant) {
  const Variant& own = grind.spec.variants[variant];
  const bool scales_silence = own.inherits_silence && own.silence;
  if (!own.inherits_timeout && !scales_silence) return std::nullopt;
  ScaledLimit limit;
  for (const auto& cell : grind.cells) {
    if (cell.variant != variant || cell.counts.runs() == 0) continue;
    const std::string& agent = grind.machines.at(cell.machine).name;
    const auto& base_costs = grind.measures[0].costs;
    const auto base_time =
        base_costs.contains(agent) ? std::optional(base_costs.at(agent).typical()[Costs::wall].mean()) : std::nullopt;
    const auto own_time = passing_time(grind.measures[variant], agent);
    if (const double scale = limit_scale(own, base_time, own_time); scale > limit.scale)
      limit = {scale, base_time && own_time};
  }
  limit.is_noticeable = limit.scale >= noticeable;
  limit.is_timeout = own.inherits_timeout && (!scales_silence || own.timeout < *own.silence);
  limit.inherited = limit.is_timeout ? own.timeout : *own.silence;
  return limit;
}

}  // namespace grinder
