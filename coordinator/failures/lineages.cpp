#include "coordinator/failures/lineages.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace grinder {
namespace {

struct Link {
  size_t one = 0;
  size_t other = 0;
  std::pair<Likeness, bool> strength;  // The second is true if both have the same rank among their twins.
};

bool are_side_by_side(const SeenFailure& one, const SeenFailure& other) {
  const auto is_shared = [&](int64_t build) { return other.builds.contains(build); };
  return !same_failure(one.form.name, other.form.name) && std::any_of(one.builds.begin(), one.builds.end(), is_shared);
}

class Sorter {
 public:
  explicit Sorter(const std::vector<SeenFailure>& seen)
      : seen_(seen), compared_(std::min(seen.size(), max_forms_followed)), lineage_(seen.size()), apart_(compared_) {
    std::iota(lineage_.begin(), lineage_.end(), 0);
    for (size_t one = 0; one < compared_; ++one) {
      for (size_t other = 0; other < compared_; ++other) {
        if (are_side_by_side(seen[one], seen[other])) apart_[one].push_back(other);
      }
    }
  }

  std::vector<size_t> sort(Likeness least) {
    const std::vector<Link> links = links_from(least);
    for (const Link& link : links) {
      if (lineage_[link.one] != lineage_[link.other] && !are_apart(link.one, link.other) && !has_rival(link, links))
        join(link.one, link.other);
    }
    std::map<std::string, size_t> by_signature;
    for (size_t index = 0; index < seen_.size(); ++index) {
      const size_t known = by_signature.try_emplace(seen_[index].form.name.signature, lineage_[index]).first->second;
      if (index >= compared_) lineage_[index] = known;
    }
    return lineage_;
  }

 private:
  // Twins are failures of one build that differ only in their lines. Gives how many it has before it, and in all.
  std::pair<int, int> rank_among_twins(size_t index) const {
    const FailureForm& own = seen_[index].form;
    std::pair<int, int> rank;
    for (const size_t other : apart_[index]) {
      if (likeness_of(own, seen_[other].form) != Likeness::moved) continue;
      rank.first += seen_[other].form.parts.line < own.parts.line ? 1 : 0;
      ++rank.second;
    }
    return rank;
  }

  // The strongest come first.
  std::vector<Link> links_from(Likeness least) const {
    std::vector<std::pair<int, int>> ranks;
    ranks.reserve(compared_);
    for (size_t index = 0; index < compared_; ++index) ranks.push_back(rank_among_twins(index));
    std::vector<Link> links;
    for (size_t one = 0; one < compared_; ++one) {
      for (size_t other = one + 1; other < compared_; ++other) {
        const Likeness likeness = likeness_of(seen_[one].form, seen_[other].form);
        if (likeness >= least && !are_side_by_side(seen_[one], seen_[other]))
          links.push_back({one, other, {likeness, ranks[one].second > 0 && ranks[one] == ranks[other]}});
      }
    }
    std::stable_sort(links.begin(), links.end(), [](const Link& a, const Link& b) { return a.strength > b.strength; });
    return links;
  }

  bool are_apart(size_t one, size_t other) const {
    const auto is_of_other = [&](size_t index) { return lineage_[index] == lineage_[other]; };
    for (size_t member = 0; member < compared_; ++member) {
      if (lineage_[member] == lineage_[one] && std::any_of(apart_[member].begin(), apart_[member].end(), is_of_other))
        return true;
    }
    return false;
  }

  // Whether one end of the link could as well join another failure, which is known to differ from the other end.
  bool has_rival(const Link& link, const std::vector<Link>& links) const {
    const auto rivals = [&](size_t end, size_t partner, const Link& second) {
      if (second.strength != link.strength || (second.one != end && second.other != end)) return false;
      const size_t rival = second.one == end ? second.other : second.one;
      return are_apart(partner, rival) && !are_apart(end, rival);
    };
    return std::any_of(links.begin(), links.end(), [&](const Link& second) {
      return rivals(link.one, link.other, second) || rivals(link.other, link.one, second);
    });
  }

  void join(size_t one, size_t other) {
    const size_t first = std::min(lineage_[one], lineage_[other]);
    const size_t second = std::max(lineage_[one], lineage_[other]);
    std::replace(lineage_.begin(), lineage_.end(), second, first);
  }

  const std::vector<SeenFailure>& seen_;
  size_t compared_;
  std::vector<size_t> lineage_;
  std::vector<std::vector<size_t>> apart_;  // For each form, those that some build has shown beside it.
};

}  // namespace

std::vector<size_t> lineages_of(const std::vector<SeenFailure>& seen, Likeness least) {
  return Sorter(seen).sort(least);
}

}  // namespace grinder
