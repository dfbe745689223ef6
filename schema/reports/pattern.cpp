#include "schema/reports/pattern.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace grinder {
namespace {

// Debian 13's RE2 takes Abseil's string view, which is not the standard one.
re2::StringPiece piece_of(std::string_view text) {
  return {text.data(), text.size()};
}

Match search(const RE2& re, std::string_view text, size_t from, size_t to, size_t most_groups) {
  Match match;
  std::array<re2::StringPiece, std::tuple_size_v<decltype(match.groups)>> pieces;
  const int count = std::min(re.NumberOfCapturingGroups() + 1, static_cast<int>(most_groups));
  match.found = re.Match(piece_of(text), from, to, RE2::UNANCHORED, pieces.data(), count);
  if (!match) return match;
  for (size_t i = 0; i < pieces.size(); ++i) match.groups[i] = {pieces[i].data(), pieces[i].size()};
  match.before = text.substr(0, match[0].data() - text.data());
  match.after = text.substr(match.before.size() + match[0].size());
  return match;
}

}  // namespace

std::string problem_with_patterns(const std::vector<std::string>& patterns) {
  constexpr size_t most_bytes = 32 << 10;
  constexpr int most_instructions = 300'000;
  size_t bytes = 0;
  int instructions = 0;
  for (const std::string& pattern : patterns) {
    bytes += pattern.size();
    if (bytes > most_bytes) return "the limit for these patterns together is 32 KiB";
    const RE2 compiled(pattern, RE2::Quiet);
    if (!compiled.ok()) return "not a regular expression: " + compiled.error();
    instructions += compiled.ProgramSize();
    if (instructions > most_instructions)
      return "these patterns are too complex together. A long repeat of a large class, such as \\pL{200}, costs most";
  }
  return "";
}

const RE2& Pattern::compiled() const {
  std::call_once(once_, [this] {
    RE2::Options options(RE2::Quiet);
    options.set_encoding(RE2::Options::EncodingLatin1);
    compiled_ = new RE2("(?m)" + std::string(source_), options);
    if (!compiled_->ok()) throw std::logic_error("built-in pattern: " + compiled_->error());
  });
  return *compiled_;
}

bool Pattern::found_in(std::string_view text) const {
  return RE2::PartialMatch(piece_of(text), compiled());
}

Match Pattern::first_in(std::string_view text) const {
  return search(compiled(), text, 0, text.size(), Match().groups.size());
}

Match Pattern::first_from(std::string_view text, size_t offset) const {
  return search(compiled(), text, offset, text.size(), Match().groups.size());
}

Match Pattern::last_in(std::string_view text) const {
  // Groups cost far more than a bare search, so only the last match gets them.
  size_t last_start = 0;
  for (size_t from = 0; from <= text.size();) {
    const Match next = search(compiled(), text, from, text.size(), 1);
    if (!next) break;
    last_start = next.before.size();
    from = last_start + std::max<size_t>(next[0].size(), 1);
  }
  return search(compiled(), text, last_start, text.size(), Match().groups.size());
}

std::string Pattern::replaced(std::string text, std::string_view rewrite) const {
  RE2::GlobalReplace(&text, compiled(), piece_of(rewrite));
  return text;
}

struct PatternSet::Compiled {
  RE2::Set set;
};

PatternSet::PatternSet(const std::vector<std::string_view>& sources) {
  RE2::Options options(RE2::Quiet);
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_max_mem(32 << 20);
  auto compiled = std::make_unique<Compiled>(Compiled{{options, RE2::ANCHOR_START}});
  for (const std::string_view source : sources) {
    std::string error;
    if (compiled->set.Add(piece_of(source), &error) < 0) throw std::logic_error("built-in pattern: " + error);
  }
  if (!compiled->set.Compile()) throw std::logic_error("the built-in patterns are too large");
  compiled_ = compiled.release();
}

bool PatternSet::matches(std::string_view line) const {
  return compiled_->set.Match(piece_of(line), nullptr);
}

void PatternSet::match(std::string_view line, std::vector<int>& found) const {
  found.clear();
  compiled_->set.Match(piece_of(line), &found);
  std::sort(found.begin(), found.end());
}

}  // namespace grinder
