#include "coordinator/statistics/suspects.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "coordinator/statistics/exact_tests.hpp"
#include "schema/model/label_expression.hpp"

namespace grinder {
namespace {

constexpr double impossible = -HUGE_VAL;
constexpr size_t leaders_listed = 4;

double log_sum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == impossible ? a : a + std::log1p(std::exp(b - a));
}

double log_bad(const Trials& trials) {
  return log_beta(static_cast<double>(trials.failures + 1), static_cast<double>(trials.runs - trials.failures + 1));
}

// The other hosts may never fail at all, or fail at some low rate.
double log_good(const Trials& trials) {
  const double low =
      log_beta(static_cast<double>(trials.failures) + 0.5, static_cast<double>(trials.runs - trials.failures + 2));
  return std::log(0.5) + log_sum(trials.failures == 0 ? 0 : impossible, low - std::log(4.0 / 3));
}

double log_likelihood(const Trials& inside, const Trials& all) {
  const Trials outside{all.failures - inside.failures, all.runs - inside.runs};
  return inside.failures * outside.runs < outside.failures * inside.runs ? impossible
                                                                         : log_bad(inside) + log_good(outside);
}

template <class Action>
void for_each_host(const std::vector<uint64_t>& hosts, Action action) {
  for (size_t word = 0; word < hosts.size(); ++word) {
    for (uint64_t bits = hosts[word]; bits != 0; bits &= bits - 1) action(word * 64 + std::countr_zero(bits));
  }
}

void add_host(std::vector<uint64_t>& hosts, size_t host) {
  hosts[host / 64] |= uint64_t{1} << (host % 64);
}

std::vector<uint64_t> in_both(std::vector<uint64_t> hosts, const std::vector<uint64_t>& others) {
  for (size_t word = 0; word < hosts.size(); ++word) hosts[word] &= others[word];
  return hosts;
}

}  // namespace

Explanations::Explanations(const std::vector<Machine>& hosts) {
  const Hosts nobody((hosts.size() + 63) / 64);
  Hosts everybody = nobody;
  std::map<std::string, Hosts> holders;
  for (size_t host = 0; host < hosts.size(); ++host) {
    names_.push_back(hosts[host].name);
    add_host(everybody, host);
    for (const std::string& label : hosts[host].labels)
      add_host(holders.try_emplace(label, nobody).first->second, host);
  }
  for (size_t host = 0; host < hosts.size(); ++host) {
    holders.erase(hosts[host].name);
    for (const std::string& alias : hosts[host].aliases) {
      if (holders.contains(alias)) add_host(holders.at(alias), host);
    }
  }
  std::map<Hosts, Strings> by_hosts;
  for (const auto& [label, selected] : holders) {
    if (selected != everybody) by_hosts[selected].push_back(label);
  }
  for (auto& [selected, labels] : by_hosts) classes_.push_back({std::move(labels), selected});

  // The prior is split evenly within each kind.
  const auto share_out = [&](size_t from, double weight) {
    double count = 0;
    for (size_t index = from; index < all_.size(); ++index) count += std::exp(all_[index].log_weight);
    for (size_t index = from; index < all_.size(); ++index) all_[index].log_weight += std::log(weight / count);
    return all_.size();
  };
  const int count = static_cast<int>(classes_.size());
  const auto log_size = [&](int index) { return std::log(classes_[index].labels.size()); };
  for (int first = 0; first < count; ++first) all_.push_back({first, -1, -1, log_size(first)});
  const size_t pairs = share_out(0, 0.4);
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) {
      const Hosts both = in_both(classes_[first].hosts, classes_[second].hosts);
      if (both == nobody || both == classes_[first].hosts || both == classes_[second].hosts) continue;
      all_.push_back({first, second, -1, log_size(first) + log_size(second)});
    }
  }
  const size_t singles = share_out(pairs, 0.2);
  for (size_t host = 0; host < hosts.size(); ++host) all_.push_back({-1, -1, static_cast<int>(host), 0});
  share_out(singles, 0.3);
}

Explanations::Hosts Explanations::hosts_of(const Explanation& explanation) const {
  if (explanation.second >= 0) return in_both(classes_[explanation.first].hosts, classes_[explanation.second].hosts);
  if (explanation.first >= 0) return classes_[explanation.first].hosts;
  Hosts one((names_.size() + 63) / 64);
  add_host(one, explanation.host);
  return one;
}

Strings Explanations::wordings(const Explanation& explanation) const {
  if (explanation.host >= 0) return {quote_label(names_[explanation.host])};
  Strings all;
  for (const std::string& label : classes_[explanation.first].labels) {
    if (explanation.second < 0) all.push_back(quote_label(label));
    for (const std::string& other : explanation.second < 0 ? Strings() : classes_[explanation.second].labels) {
      all.push_back(quote_label(std::max(label, other)) + " && " + quote_label(std::min(label, other)));
    }
  }
  return all;
}

class Weighing {
 public:
  Weighing(const Explanations& explanations, const std::vector<Trials>& results)
      : explanations_(explanations), results_(results), ran_((results.size() + 63) / 64) {
    for (size_t host = 0; host < results.size(); ++host) {
      all_ += results[host];
      if (results[host].runs > 0) add_host(ran_, host);
    }
  }

  Suspects run() {
    score_explanations();
    score_no_label();
    Suspects suspects{.log_evidence = total_ - best_log_likelihood(all_)};
    if (total_ == impossible) return suspects;
    suspects.next_run_values = next_run_values();
    std::vector<const Group*> ranked = {&no_label_};
    for (const auto& [hosts, group] : groups_) ranked.push_back(&group);
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const Group* a, const Group* b) { return a->log_score > b->log_score; });
    for (size_t rank = 0; rank < std::min(leaders_listed, ranked.size()); ++rank)
      suspects.leaders.push_back(tie_of(*ranked[rank]));
    if (all_.failures == 0 || suspects.log_evidence < std::log(20)) return suspects;

    const Tie& top = suspects.leaders[0];
    const bool is_named = !top.explanations.empty() && top.share >= (top.hosts.size() == 1 ? 0.99 : 0.95);
    suspects.finding = is_named ? Suspects::Finding::named : Suspects::Finding::differ;
    suspects.next = best_host(suspects.next_run_values, is_named ? ranked[0] : nullptr);
    return suspects;
  }

 private:
  using Hosts = Explanations::Hosts;

  struct Group {
    double log_likelihood = impossible;
    double log_score = impossible;
    Trials inside;
    std::vector<size_t> members;
  };

  void score_explanations() {
    for (size_t index = 0; index < explanations_.all_.size(); ++index) {
      const auto [entry, is_new] =
          groups_.try_emplace(in_both(explanations_.hosts_of(explanations_.all_[index]), ran_));
      Group& group = entry->second;
      if (is_new) {
        for_each_host(entry->first, [&](size_t host) { group.inside += results_[host]; });
        group.log_likelihood = log_likelihood(group.inside, all_);
      }
      group.members.push_back(index);
      scores_.push_back(explanations_.all_[index].log_weight + group.log_likelihood);
      group.log_score = log_sum(group.log_score, scores_.back());
      total_ = log_sum(total_, scores_.back());
    }
  }

  // The j worst hosts, for each j at which they have all failed.
  void score_no_label() {
    std::vector<Trials> failed;
    std::copy_if(results_.begin(), results_.end(), std::back_inserter(failed),
                 [](const Trials& t) { return t.failures > 0; });
    std::stable_sort(failed.begin(), failed.end(),
                     [](const Trials& a, const Trials& b) { return a.failures * b.runs > b.failures * a.runs; });
    const int64_t hosts = std::ssize(results_);
    for (int64_t worst = 1; worst <= std::min(std::ssize(failed), hosts - 1); ++worst) {
      no_label_.inside += failed[worst - 1];
      if (worst < 2) continue;
      no_label_.log_score = log_sum(no_label_.log_score,
                                    std::log(0.1) + log_bad({worst, hosts}) + log_likelihood(no_label_.inside, all_));
    }
    total_ = log_sum(total_, no_label_.log_score);
  }

  std::vector<double> next_run_values() const {
    std::vector<double> shares(results_.size());
    for (size_t index = 0; index < scores_.size(); ++index) {
      const double share = std::exp(scores_[index] - total_);
      if (share > 1e-18)
        for_each_host(explanations_.hosts_of(explanations_.all_[index]), [&](size_t host) { shares[host] += share; });
    }
    for (size_t host = 0; host < shares.size(); ++host) {
      const double share = shares[host] + (results_[host].failures > 0 ? std::exp(no_label_.log_score - total_) : 0);
      shares[host] = share <= 0 ? 0 : std::max(0.0, -share * std::log(share));
    }
    return shares;
  }

  Tie tie_of(const Group& group) const {
    Tie tie{{}, std::exp(group.log_score - total_), group.inside};
    for (const size_t member : group.members) {
      for (std::string& wording : explanations_.wordings(explanations_.all_[member]))
        tie.explanations.push_back(std::move(wording));
      tie.has_label = tie.has_label || explanations_.all_[member].host < 0;
    }
    if (group.members.empty()) return tie;
    for_each_host(in_both(explanations_.hosts_of(explanations_.all_[group.members[0]]), ran_),
                  [&](size_t host) { tie.hosts.push_back(host); });
    return tie;
  }

  std::optional<size_t> best_host(const std::vector<double>& values, const Group* to_split) const {
    std::vector<size_t> selected_by(values.size());
    for (const size_t member : to_split != nullptr ? to_split->members : std::vector<size_t>()) {
      for_each_host(explanations_.hosts_of(explanations_.all_[member]), [&](size_t host) { ++selected_by[host]; });
    }
    std::optional<size_t> best;
    for (size_t host = 0; host < values.size(); ++host) {
      const bool splits =
          to_split == nullptr || (selected_by[host] > 0 && selected_by[host] < to_split->members.size());
      if (splits && (!best || values[host] > values[*best])) best = host;
    }
    return best;
  }

  const Explanations& explanations_;
  const std::vector<Trials>& results_;
  Hosts ran_;
  Trials all_;
  std::vector<double> scores_;
  std::map<Hosts, Group> groups_;
  Group no_label_;
  double total_ = impossible;
};

Suspects Explanations::weigh(const std::vector<Trials>& results) const {
  return Weighing(*this, results).run();
}

}  // namespace grinder
