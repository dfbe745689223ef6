#include "schema/reports/case_matching.hpp"

#include <algorithm>
#include <bitset>
#include <cctype>
#include <numeric>
#include <tuple>

#include "schema/model/judgement.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr size_t most_nearest = 5;
constexpr size_t most_compared_closely = 100;

// The names that a report would give, if this is a runner's own id.
Strings spellings_of(std::string_view typed) {
  static const Pattern node_id{R"(\A(?:\./)?(?:([^\[]*?)\.py::)?([^\[]*)((?s:.*)))"};
  static const Pattern slash{"/"};
  static const Pattern colons{"::"};
  static const Pattern java_method{R"(\A([\w.$]+)#(.+))"};
  static const Pattern in_script{R"(\A(?:\./)?(.+?\.[cm]?[jt]sx?) > (.+))"};
  static const Pattern jtreg_test{R"(\A((?:.*/)?([^/]+)\.(?:java|sh|html))(?:#(.+))?\z)"};
  Strings spellings{std::string(typed)};
  if (typed.find("::") != std::string_view::npos) {
    const Match id = node_id.first_in(typed);
    const std::string module = id[1].empty() ? "" : slash.replaced(id.text(1), ".") + ".";
    spellings.push_back(module + colons.replaced(id.text(2), ".") + id.text(3));
  }
  for (const Pattern* pattern : {&java_method, &in_script}) {
    if (const Match id = pattern->first_in(typed)) spellings.push_back(id.text(1) + "." + id.text(2));
  }
  if (const Match id = jtreg_test.first_in(typed))
    spellings.push_back(id.text(0) + "." + id.text(2) + (id[3].empty() ? "" : "_" + id.text(3)));
  for (std::string& spelling : spellings) spelling = shortened(spelling, max_case_name_bytes);
  return spellings;
}

// mocha calls a case by its suites and its title with blanks between them, where its report has a dot.
bool ends_with_but_for_dot(std::string_view name, std::string_view typed) {
  return typed.size() <= name.size() && std::equal(typed.rbegin(), typed.rend(), name.rbegin(),
                                                   [](char a, char b) { return a == b || (a == ' ' && b == '.'); });
}

enum class Fit : uint8_t { none, but_for_dot, any_end, whole_words, last_part, own_id, exact };

Fit fit_of(std::string_view name, const Strings& spellings) {
  const std::string& typed = spellings.front();
  const bool fits_but_for_dot = !typed.empty() && ends_with_but_for_dot(name, typed);
  Fit best = !fits_but_for_dot ? Fit::none : name.size() == typed.size() ? Fit::own_id : Fit::but_for_dot;
  for (const std::string& spelling : spellings) {
    if (spelling.empty() || !name.ends_with(spelling)) continue;
    if (name.size() == spelling.size()) return &spelling == spellings.data() ? Fit::exact : Fit::own_id;
    const auto before = static_cast<unsigned char>(name[name.size() - spelling.size() - 1]);
    const bool is_in_word = std::isalnum(before) != 0 || before == '_' || before >= 0x80;
    best = std::max(best, before == '.' ? Fit::last_part : is_in_word ? Fit::any_end : Fit::whole_words);
  }
  return best;
}

size_t letter_pair_at(std::string_view text, size_t at) {
  const auto folded = [](char c) { return static_cast<size_t>(static_cast<unsigned char>(c) | 0x20U); };
  return folded(text[at]) * 256 + folded(text[at + 1]);
}

// The fewest edits that make `typed` a part of `name`, and then the fewest that make it its end.
std::pair<size_t, size_t> edits_between(std::string_view typed, std::string_view name) {
  std::vector<size_t> row(typed.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  size_t least = typed.size();
  for (const char c : name) {
    size_t diagonal = 0;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t edits = std::min({diagonal + (typed[i - 1] == c ? 0 : 1), row[i] + 1, row[i - 1] + 1});
      diagonal = row[i];
      row[i] = edits;
    }
    least = std::min(least, row.back());
  }
  return {least, row.back()};
}

// Pairs of letters pick the candidates in one pass. Only those are worth an edit distance.
Strings nearest_to(std::string_view typed, std::span<const std::string_view> names) {
  std::bitset<256UL * 256> wanted;
  for (size_t at = 0; at + 1 < typed.size(); ++at) wanted.set(letter_pair_at(typed, at));
  std::vector<std::tuple<int64_t, size_t, std::string_view>> candidates;
  candidates.reserve(names.size());
  std::vector<size_t> seen_in(wanted.size());
  for (const std::string_view name : names) {
    int64_t shared = 0;
    for (size_t at = 0; at + 1 < name.size(); ++at) {
      const size_t pair = letter_pair_at(name, at);
      if (!wanted[pair] || seen_in[pair] == candidates.size() + 1) continue;
      seen_in[pair] = candidates.size() + 1;
      ++shared;
    }
    candidates.emplace_back(-shared, name.size(), name);
  }
  const auto last = candidates.begin() + std::ssize(names.first(std::min(names.size(), most_compared_closely)));
  std::partial_sort(candidates.begin(), last, candidates.end());
  candidates.erase(std::unique(candidates.begin(), last), candidates.end());

  std::vector<std::pair<std::pair<size_t, size_t>, std::string_view>> ranked;
  ranked.reserve(candidates.size());
  for (const auto& [shared, size, name] : candidates)
    ranked.emplace_back(edits_between(lower_case(typed), lower_case(name)), name);
  std::sort(ranked.begin(), ranked.end());
  Strings nearest;
  for (size_t i = 0; i < std::min(ranked.size(), most_nearest); ++i) nearest.emplace_back(ranked[i].second);
  return nearest;
}

}  // namespace

CaseMatch match_case(std::string_view typed, std::span<const std::string_view> names) {
  const Strings spellings = spellings_of(typed);
  Fit best = Fit::but_for_dot;
  Strings fitting;
  for (const std::string_view name : names) {
    const Fit fit = fit_of(name, spellings);
    if (fit < best) continue;
    if (fit > best) fitting.clear();
    best = fit;
    if (fitting.size() < most_nearest && std::find(fitting.begin(), fitting.end(), name) == fitting.end())
      fitting.emplace_back(name);
  }
  if (fitting.size() == 1) return {.name = std::move(fitting.front())};
  if (fitting.empty()) return {.nearest = nearest_to(spellings.back(), names)};
  std::sort(fitting.begin(), fitting.end());
  return {.nearest = std::move(fitting), .is_ambiguous = true};
}

std::string why_no_case(std::string_view typed, const CaseMatch& match) {
  const std::string name = shortened(printable(typed), 200);
  const std::string nearest = join(match.nearest, ", ");
  if (match.is_ambiguous) return "more than one test case ends in " + name + ", such as " + nearest;
  std::string none = "no test case is named " + name;
  if (nearest.empty()) return none;
  return none + (match.nearest.size() == 1 ? "; the nearest is " : "; the nearest are ") + nearest;
}

}  // namespace grinder
