#include "agent/verdict/output_scanner.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "agent/causes/causes.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

constexpr size_t finding_bytes = 32 << 10;
constexpr size_t npos = std::string_view::npos;

// Whole lines without the last newline, or a piece of one long line.
struct Block {
  std::string_view text;
  bool cut_before = false;
  bool cut_after = false;
};

std::string_view line_at(std::string_view text, size_t position) {
  const size_t start = text.substr(0, position).rfind('\n') + 1;
  return text.substr(start, text.find('\n', position) - start);
}

size_t offset_after(std::string_view text, std::string_view line) {
  return line.data() - text.data() + line.size() + 1;
}

// In RE2 nothing matches a byte that is not UTF-8, not even a dot. ASCII is kept from valid_utf8, which takes the byte
// after a stray lead byte with it, be that a newline.
std::string searchable(std::string_view text) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto start = std::find_if_not(at, text.end(), is_ascii);
    result.append(at, start);
    at = std::find_if(start, text.end(), is_ascii);
    result += valid_utf8({start, at});
  }
  return result;
}

// A user's pattern. Searching a whole block for a candidate is many times faster than trying each line.
class LinePattern {
 public:
  LinePattern(const std::string& source, const char* field)
      : in_line_(source, RE2::Quiet), in_block_("(?m)" + source, within_lines()) {
    static const Pattern anchors_to_text{R"(\\[AzC]|\(\?\w*-\w*m)"};
    if (!in_line_.ok()) throw BadInput(field, in_line_.error());
    can_search_blocks_ = in_block_.ok() && !anchors_to_text.found_in(source);
  }

  const std::string& source() const { return in_line_.pattern(); }

  std::optional<std::string_view> first_line(const Block& block) const {
    const std::string_view text = block.text;
    for (size_t from = 0; from <= text.size();) {
      re2::StringPiece candidate(text.data() + from, 0);
      if (can_search_blocks_ &&
          !in_block_.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &candidate, 1))
        break;
      const std::string_view line = line_at(text, candidate.data() - text.data());
      from = offset_after(text, line);
      // Leaving out the byte at a cut keeps ^ and $ from matching there.
      const size_t start = block.cut_before && line.data() == text.data() ? 1 : 0;
      const size_t margin = block.cut_after && from > text.size() ? 1 : 0;
      if (start + margin > line.size()) continue;
      if (in_line_.Match({line.data(), line.size()}, start, line.size() - margin, RE2::UNANCHORED, nullptr, 0))
        return line;
    }
    return std::nullopt;
  }

 private:
  static RE2::Options within_lines() {
    RE2::Options options(RE2::Quiet);
    options.set_never_nl(true);
    return options;
  }

  RE2 in_line_;
  RE2 in_block_;
  bool can_search_blocks_ = false;
};

}  // namespace

struct OutputPatterns::Compiled {
  std::deque<LinePattern> fail_on;
  std::deque<LinePattern> require;
};

OutputPatterns::OutputPatterns(const Strings& fail_on, const Strings& require) {
  const auto compiled = std::make_shared<Compiled>();
  for (const std::string& source : fail_on) compiled->fail_on.emplace_back(source, "fail_on");
  for (const std::string& source : require) compiled->require.emplace_back(source, "require");
  compiled_ = compiled;
}

OutputScanner::OutputScanner(const OutputPatterns& patterns)
    : patterns_(patterns.compiled_),
      fail_on_to_try_(patterns_->fail_on.size()),
      required_seen_(patterns_->require.size()) {}

void OutputScanner::add(std::string_view chunk) {
  while (!chunk.empty()) {
    // No line inside a slice is long enough to need cutting.
    const std::string_view slice = chunk.substr(0, piece_bytes);
    chunk.remove_prefix(slice.size());
    const size_t first_end = slice.find('\n');
    extend_line(slice.substr(0, first_end));
    if (first_end == npos) continue;
    end_line();
    const size_t last_end = slice.rfind('\n');
    if (last_end > first_end) scan(slice.substr(first_end + 1, last_end - first_end - 1), false, false);
    extend_line(slice.substr(last_end + 1));
  }
}

OutputFindings OutputScanner::finish() {
  if (!line_.empty()) end_line();
  const auto unseen = std::find(required_seen_.begin(), required_seen_.end(), false);
  if (unseen != required_seen_.end()) findings_.missing = patterns_->require[unseen - required_seen_.begin()].source();
  return std::move(findings_);
}

void OutputScanner::extend_line(std::string_view bytes) {
  line_ += bytes;
  while (line_.size() > piece_bytes) {
    scan(std::string_view(line_).substr(0, piece_bytes), line_was_cut_, true);
    line_.erase(0, piece_bytes - overlap_bytes);
    line_was_cut_ = true;
  }
}

void OutputScanner::end_line() {
  scan(line_, line_was_cut_, false);
  line_.clear();
  line_was_cut_ = false;
}

void OutputScanner::scan(std::string_view bytes, bool cut_before, bool cut_after) {
  const std::string plain = plain_text(bytes);
  scan_for_tools(plain);
  if (fail_on_to_try_ == 0 && required_seen_.empty()) return;

  const std::string text = searchable(plain);
  const Block block{text, cut_before, cut_after};
  for (size_t i = 0; i < fail_on_to_try_; ++i) {
    const LinePattern& pattern = patterns_->fail_on[i];
    if (const auto line = pattern.first_line(block)) {
      findings_.forbidden = {pattern.source(), shortened(*line, 1000)};
      fail_on_to_try_ = i;
    }
  }
  for (size_t i = 0; i < required_seen_.size(); ++i) {
    if (!required_seen_[i]) required_seen_[i] = patterns_->require[i].first_line(block).has_value();
  }
}

void OutputScanner::scan_for_tools(std::string_view lines) {
  for (std::string_view rest = lines; !rest.empty();) findings_.runners.read(take_line(rest));

  std::string& finding = findings_.tool_finding;
  if (finding.empty()) {
    const Match match = tool_finding_start().first_in(lines);
    if (!match) return;
    lines.remove_prefix(match.before.rfind('\n') + 1);
  }
  if (finding.size() < finding_bytes) finding += lines.substr(0, finding_bytes - finding.size());
  if (finding.size() < finding_bytes) finding += '\n';
}

}  // namespace grinder
