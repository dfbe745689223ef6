#include "coordinator/steps/resemblance.hpp"

#include <algorithm>
#include <cctype>

namespace grinder {
namespace {

bool has_words(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

// A shell words these in its own way, and the test says nothing.
bool names_its_signal(std::string_view words, std::string_view title) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> signals = {
      {{" sigsegv ", " segmentation fault "},
       {" sigabrt ", " aborted "},
       {" sigbus ", " bus error "},
       {" sigfpe ", " floating point exception "},
       {" sigill ", " illegal instruction "}}};
  return std::any_of(signals.begin(), signals.end(), [&](const auto& signal) {
    return has_words(title, signal.first) && (has_words(words, signal.first) || has_words(words, signal.second));
  });
}

}  // namespace

std::string plain_words(std::string_view text) {
  std::string words = " ";
  std::string word;
  for (const char c : lower_case(without_escapes(text)) + " ") {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '_' || byte >= 0x80) {
      word += c;
      continue;
    }
    if (!word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0) words += word + " ";
    word.clear();
  }
  return words;
}

bool shows_failure(std::string_view words, const FailureKind& kind) {
  if (kind.is_timeout) return has_words(words, " timed out ") || has_words(words, " timeout ");
  const std::string title = plain_words(kind.title);
  const std::string message = plain_words(kind.message);
  if (message.size() > 1) return has_words(words, message);
  return title.size() > 1 && (has_words(words, title) || names_its_signal(words, title));
}

}  // namespace grinder
