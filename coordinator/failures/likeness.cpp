#include "coordinator/failures/likeness.hpp"

#include <algorithm>

namespace grinder {
namespace {

// A long title is cut, and where it is cut depends on the length of its line numbers.
bool say_the_same(const TitleParts& one, const TitleParts& other) {
  if (!one.message.ends_with("...") && !other.message.ends_with("...")) return one.message == other.message;
  const size_t shorter = std::min(one.message.size(), other.message.size());
  return shorter >= 3 && one.message.compare(0, shorter - 3, other.message, 0, shorter - 3) == 0;
}

bool share_most_words(const TitleParts& one, const TitleParts& other) {
  const auto is_shared = [&](const std::string& word) { return other.words.contains(word); };
  const size_t shared = std::count_if(one.words.begin(), one.words.end(), is_shared);
  return shared >= 2 && 2 * shared >= std::max(one.words.size(), other.words.size());
}

Likeness likeness_of_titles(const TitleParts& one, const TitleParts& other) {
  const bool same_files = !one.files.empty() && one.files == other.files;
  const bool same_message = say_the_same(one, other);
  const bool is_telling = one.words.size() >= 2;
  // The test may have been renamed.
  if (one.head != other.head) return same_files && same_message && is_telling ? Likeness::reworded : Likeness::none;
  const bool same_place = one.functions == other.functions && (!one.functions.empty() || same_files);
  if (same_message && same_place) return Likeness::moved;
  // One message in another function is often another caller of the same check.
  if (same_message && is_telling && one.functions == other.functions) return Likeness::moved;
  if (share_most_words(one, other) && (same_place || same_message || one.files == other.files))
    return Likeness::reworded;
  return same_place ? Likeness::nearby : Likeness::none;
}

}  // namespace

FailureForm::FailureForm(FailureName name, std::string title)
    : name(std::move(name)), title(std::move(title)), parts(parts_of(this->title)) {}

Likeness likeness_of(const FailureForm& one, const FailureForm& other) {
  if (same_failure(one.name, other.name))
    return say_the_same(one.parts, other.parts) ? Likeness::same : Likeness::same_signature;
  return likeness_of_titles(one.parts, other.parts);
}

}  // namespace grinder
