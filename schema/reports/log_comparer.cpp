#include "schema/reports/log_comparer.hpp"

#include <algorithm>
#include <array>

#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr size_t shown_bytes = 400;

constexpr bool is_numeral(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// A hash of the line in which each word with a digit is one mark, but for the letters before a counter.
uint64_t outline_of(std::string_view line) {
  std::array<char, compared_bytes> kept;
  size_t size = 0;
  size_t word_start = 0;
  for (size_t at = 0; at < line.size();) {
    if (!is_numeral(line[at])) {
      kept[size++] = line[at];
      if (!is_letter(line[at++])) word_start = size;
      continue;
    }
    for (; at < line.size() && (is_numeral(line[at]) || is_letter(line[at])); ++at) {
      if (is_letter(line[at])) size = word_start;
    }
    kept[size++] = '0';
  }
  return std::hash<std::string_view>()({kept.data(), size});
}

// Where an agent cut the middle out of a long log, it left a note between two halves of lines. No other log has those
// three lines, so they are emptied. The others keep their numbers.
std::string without_cut(std::string_view log) {
  constexpr std::string_view start = "\n[grinder: ";
  constexpr std::string_view end = " bytes cut]\n";
  for (size_t note = log.find(start); note != std::string_view::npos; note = log.find(start, note + 1)) {
    const size_t digits_end = log.find_first_not_of("0123456789", note + start.size());
    if (digits_end == std::string_view::npos || !log.substr(digits_end).starts_with(end)) continue;
    const size_t from = log.substr(0, note).rfind('\n') + 1;
    const size_t to = std::min(log.find('\n', digits_end + end.size()), log.size());
    return std::string(log.substr(0, from)).append("\n\n").append(log.substr(to));
  }
  return std::string(log);
}

// The lines of a log, without those that a runner prints around any failure: banners, rows of progress marks, and the
// arguments and source that pytest lists under a case's banner.
std::vector<std::string_view> lines_without_framing(std::string_view text) {
  static const Pattern banner{R"(\A(?:={3,} .* ={3,}|-{3,} .* -{3,}|_+ .* _+)\z)"};
  static const Pattern progress{R"(\A(?:\S+ )?[.FEsxXR]+ +\[ *\d+%\]\z)"};
  static const Pattern listing{R"(\A(?:    |\w+ = ))"};
  std::vector<std::string_view> lines;
  bool is_under_case = false;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (banner.found_in(line)) {
      is_under_case = line.starts_with('_');
    } else if (!(is_under_case && listing.found_in(line)) && !(line.ends_with("%]") && progress.found_in(line))) {
      lines.push_back(line);
    }
  }
  return lines;
}

}  // namespace

uint64_t LogComparer::shape_of(std::string_view line) {
  line = trimmed(line).substr(0, compared_bytes);
  const auto [entry, is_new] = shapes_by_outline_.try_emplace(outline_of(line));
  if (is_new) entry->second = std::hash<std::string>()(masked(line));
  return entry->second;
}

bool LogComparer::is_unusual(std::string_view line, const Shapes& usual) {
  const auto is_in_word = [](char c) { return is_numeral(c) || is_letter(c); };
  return std::any_of(line.begin(), line.end(), is_in_word) && !usual.contains(shape_of(line));
}

LogComparer::Shapes LogComparer::shapes_in(const Strings& logs) {
  Shapes shapes;
  for (const std::string& log : logs) {
    const std::string text = plain_text(log);
    for (std::string_view rest = text; !rest.empty();) shapes.insert(shape_of(take_line(rest)));
  }
  return shapes;
}

Strings LogComparer::distinctive_lines(const Strings& failing_logs, const Shapes& usual, size_t most) {
  if (failing_logs.empty()) return {};
  const std::string text = plain_text(without_cut(failing_logs.front()));
  std::vector<std::pair<uint64_t, std::string_view>> candidates;
  Shapes seen;
  for (const std::string_view line : lines_without_framing(text)) {
    if (is_unusual(line, usual) && seen.insert(shape_of(line)).second) candidates.emplace_back(shape_of(line), line);
  }
  for (size_t other = 1; other < failing_logs.size() && !candidates.empty(); ++other) {
    const Shapes printed = shapes_in({failing_logs[other]});
    std::erase_if(candidates, [&](const auto& candidate) { return !printed.contains(candidate.first); });
  }
  Strings lines;
  for (size_t index = 0; index < std::min(most, candidates.size()); ++index)
    lines.push_back(shortened(printable(candidates[index].second.substr(0, compared_bytes)), shown_bytes));
  return lines;
}

std::vector<int64_t> LogComparer::unusual_lines(std::string_view log, const Shapes& usual, size_t most) {
  const std::string whole_lines = without_cut(log);
  log = whole_lines;
  std::vector<int64_t> numbers;
  for (int64_t number = 1; !log.empty() && numbers.size() < most; ++number) {
    const std::string text = plain_text(take_line(log));
    const auto parts = split(text, '\n');
    if (std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return is_unusual(part, usual); }))
      numbers.push_back(number);
  }
  return numbers;
}

}  // namespace grinder
