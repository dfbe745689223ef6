#include "coordinator/failures/title_parts.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

namespace grinder {
namespace {

constexpr size_t nowhere = std::string_view::npos;

struct Place {
  size_t start = 0;
  size_t file_end = 0;
  size_t end = 0;
};

// "cache.c:7" or "libshop.so+0x1f0". The numbers of a message are masked, so any such text belongs to the site.
std::optional<Place> next_place(std::string_view title, size_t from) {
  for (size_t mark = title.find_first_of(":+", from); mark != nowhere; mark = title.find_first_of(":+", mark + 1)) {
    const bool is_offset = title.substr(mark).starts_with("+0x");
    if (title[mark] == '+' && !is_offset) continue;
    const size_t end =
        std::min(title.find_first_not_of(is_offset ? "0123456789abcdefx" : "0123456789", mark + 1), title.size());
    if (end == mark + 1 || (end < title.size() && std::string_view("):, .").find(title[end]) == nowhere)) continue;
    return Place{std::max(from, title.find_last_of(" (", mark) + 1), mark, end};
  }
  return std::nullopt;
}

std::set<std::string> telling_words(std::string_view message) {
  static const std::set<std::string> commonplace = {
      "actual", "and",    "are",     "assert", "assertion", "but",  "equal", "error", "exception", "expected",
      "fail",   "failed", "failure", "false",  "fatal",     "for",  "from",  "got",   "has",       "not",
      "self",   "should", "than",    "that",   "the",       "true", "want",  "was",   "were",      "with"};
  std::string letters = lower_case(message);
  std::replace_if(
      letters.begin(), letters.end(), [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, ' ');
  std::set<std::string> words;
  for (const std::string_view word : split(letters, ' ')) {
    if (word.size() > 2 && !commonplace.contains(std::string(word))) words.emplace(word);
  }
  return words;
}

// Where " in f (a.c:1)" or " at a.c:1" starts.
size_t start_of_site(std::string_view title, const Place& first) {
  // Adding 1 makes "nowhere" the least.
  const size_t after = std::max(title.rfind(" in ", first.start) + 1, title.rfind(" at ", first.start) + 1);
  return after == 0 ? first.start : after - 1;
}

}  // namespace

TitleParts parts_of(std::string_view title) {
  TitleParts parts;
  std::optional<Place> place = next_place(title, 0);
  size_t read = place ? start_of_site(title, *place) : std::min(title.find(": "), title.size());
  parts.head = title.substr(0, read);
  if (place) parts.line = to_integer(title.substr(place->file_end + 1, place->end - place->file_end - 1)).value_or(0);
  for (; place; place = next_place(title, read)) {
    const std::string_view before = title.substr(read, place->start - std::min(read, place->start));
    if (before.ends_with('(')) parts.functions += before;
    parts.files.emplace_back(title.substr(place->start, place->file_end - place->start));
    read = place->end;
  }
  const size_t colon = title.find(": ", read);
  if (colon != nowhere) parts.message = title.substr(colon + 2);
  parts.words = telling_words(parts.message);
  return parts;
}

}  // namespace grinder
