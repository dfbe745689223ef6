#include "coordinator/search/failure_trail.hpp"

#include <algorithm>

namespace grinder {

size_t FailureTrail::index_of(const FailureForm& form) {
  const auto [entry, is_new] = by_signature_and_title_.try_emplace({form.name.signature, form.title}, forms_.size());
  if (is_new) forms_.push_back({form});
  return entry->second;
}

FailureTrail::Added FailureTrail::add(size_t candidate, const FailureForm& form, RunNumber run) {
  const auto [entry, is_new] = by_candidate_[candidate].try_emplace(form.name.signature);
  Sighting& sighting = entry->second;
  ++sighting.failures;
  if (!is_new) return {kind_of(sighting.form)};
  sighting.form = index_of(form);
  sighting.first_run = run;
  forms_[sighting.form].builds.insert(static_cast<int64_t>(candidate));
  if (anchors_.empty() || sighting.form >= max_forms_followed) return {kind_of(sighting.form)};
  const std::vector<Kind> before = kinds_;
  sort_forms();
  return {kind_of(sighting.form), !std::equal(before.begin(), before.end(), kinds_.begin())};
}

// The failures that came before it may each have had a signature of their own, so it is put first, where it is sure to
// be among those that are compared.
void FailureTrail::follow(size_t candidate, const FailureForm& form) {
  const size_t index = by_candidate_.at(candidate).at(form.name.signature).form;
  const auto swapped = [index](size_t old) { return old == index ? 0 : old == 0 ? index : old; };
  std::swap(forms_[0], forms_[index]);
  for (auto& [key, its_form] : by_signature_and_title_) its_form = swapped(its_form);
  for (auto& [signature, sighting] : by_candidate_.at(candidate)) sighting.form = swapped(sighting.form);
  anchors_ = {0};
  sort_forms();
}

void FailureTrail::follow_too(const Rival& rival) {
  anchors_.push_back(rival.form);
  sort_forms();
}

FailureTrail::Kind FailureTrail::kind_of(size_t form) const {
  if (form < kinds_.size()) return kinds_[form];
  return !anchors_.empty() && same_failure(forms_[form].form.name, forms_[0].form.name) ? Kind::followed : Kind::other;
}

void FailureTrail::sort_forms() {
  const std::vector<SeenFailure> compared(forms_.begin(),
                                          forms_.begin() + std::min<ptrdiff_t>(std::ssize(forms_), max_forms_followed));
  lineages_ = lineages_of(compared, Likeness::same_signature);
  const std::vector<size_t> loose_lineages = lineages_of(compared, Likeness::nearby);
  const auto is_with_anchor = [this](const std::vector<size_t>& lineages, size_t form) {
    return std::any_of(anchors_.begin(), anchors_.end(),
                       [&](size_t anchor) { return lineages[anchor] == lineages[form]; });
  };
  kinds_.clear();
  for (size_t form = 0; form < compared.size(); ++form) {
    kinds_.push_back(is_with_anchor(lineages_, form)        ? Kind::followed
                     : is_with_anchor(loose_lineages, form) ? Kind::resembling
                                                            : Kind::other);
  }
}

FailureTrail::Counts FailureTrail::counts_at(size_t candidate) const {
  Counts counts;
  if (!by_candidate_.contains(candidate)) return counts;
  for (const auto& [signature, sighting] : by_candidate_.at(candidate)) {
    const Kind kind = kind_of(sighting.form);
    (kind == Kind::followed     ? counts.followed
     : kind == Kind::resembling ? counts.resembling
                                : counts.others) += sighting.failures;
  }
  return counts;
}

bool FailureTrail::shows_original_at(size_t candidate) const {
  return by_candidate_.contains(candidate) && by_candidate_.at(candidate).contains(forms_[0].form.name.signature);
}

bool FailureTrail::is_seen_after(size_t form, size_t candidate) const {
  const auto is_late = [&](size_t kin) { return *forms_[kin].builds.rbegin() > static_cast<int64_t>(candidate); };
  for (size_t kin = 0; kin < lineages_.size() && form < lineages_.size(); ++kin) {
    if (lineages_[kin] == lineages_[form] && is_late(kin)) return true;
  }
  return is_late(form);
}

bool FailureTrail::has_rival_before(size_t candidate) const {
  for (size_t form = 0; form < forms_.size(); ++form) {
    if (kind_of(form) != Kind::followed && !is_seen_after(form, candidate - 1)) return true;
  }
  return false;
}

std::optional<FailureTrail::Rival> FailureTrail::rival_at(size_t candidate) const {
  if (!by_candidate_.contains(candidate)) return std::nullopt;
  std::optional<Rival> rival;
  for (const auto& [signature, sighting] : by_candidate_.at(candidate)) {
    const Kind kind = kind_of(sighting.form);
    if (kind == Kind::followed || (rival && rival->failures >= sighting.failures) ||
        is_seen_after(sighting.form, candidate))
      continue;
    rival = {sighting.form, kind, forms_[sighting.form].form.title, sighting.failures, sighting.first_run};
  }
  return rival;
}

Strings FailureTrail::signatures() const {
  Strings signatures;
  for (size_t form = 0; form < kinds_.size(); ++form) {
    const std::string& signature = forms_[form].form.name.signature;
    bool is_wanted = std::find(signatures.begin(), signatures.end(), signature) == signatures.end();
    for (size_t other = 0; other < kinds_.size() && form > 0; ++other)
      is_wanted = is_wanted && (forms_[other].form.name.signature != signature || kinds_[other] == Kind::followed);
    if (is_wanted) signatures.push_back(signature);
  }
  return signatures;
}

}  // namespace grinder
