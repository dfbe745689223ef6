#include "schema/reports/shell_commands.hpp"

#include <algorithm>
#include <utility>

#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// It ends at `script.size()` or before, unless a quote or a bracket is left open.
std::optional<ShellWord> shell_word_at(std::string_view script, size_t start) {
  ShellWord word;
  char quote = 0;
  int brackets = 0;
  size_t at = start;
  for (; at < script.size(); ++at) {
    const char c = script[at];
    if (quote == 0 && brackets == 0 && std::string_view(" \t\n;&|<>()").find(c) != std::string_view::npos) break;
    if (c == '\\' && quote != '\'' && at + 1 < script.size()) {
      word.text += script[++at];
    } else if (c == quote || (quote == 0 && (c == '\'' || c == '"' || c == '`'))) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && script.substr(at).starts_with("$(")) {
      ++brackets;
      word.text += script.substr(at++, 2);
    } else {
      if (quote == 0 && c == '(') ++brackets;
      if (quote == 0 && c == ')') --brackets;
      word.text += c;
    }
  }
  if (quote != 0 || brackets != 0) return std::nullopt;
  word.source = script.substr(start, at - start);
  word.script_end = at;
  return word;
}

}  // namespace

std::optional<std::vector<ShellCommand>> shell_commands(std::string_view script) {
  static const Pattern ignored{R"(\A(?:[ \t]+|\\\n|#.*))"};
  static const Pattern redirection{R"(\A(?:(2>&1)|\d?(?:>>?|<)&?|&>>?))"};
  static const Pattern separator{R"(\A(?:&&|\|\||(\|)|[;&()\n]))"};
  if (script.find("<<") != std::string_view::npos) return std::nullopt;
  std::vector<ShellCommand> commands(1);
  bool is_past_words = false;
  for (size_t at = 0; at < script.size();) {
    const std::string_view rest = script.substr(at);
    if (const Match blank = ignored.first_in(rest)) {
      at += blank[0].size();
    } else if (const Match arrow = redirection.first_in(rest)) {
      is_past_words = true;
      if (arrow[1].empty()) commands.back().is_redirected = true;
      at += arrow[0].size();
    } else if (const Match end = separator.first_in(rest)) {
      if (!end[1].empty()) commands.back().is_redirected = true;
      commands.emplace_back();
      is_past_words = false;
      at += end[0].size();
    } else {
      std::optional<ShellWord> word = shell_word_at(script, at);
      if (!word || word->script_end == at) return std::nullopt;
      at = word->script_end;
      if (!is_past_words) commands.back().words.push_back(std::move(*word));
    }
  }
  std::erase_if(commands, [](const ShellCommand& command) { return command.words.empty(); });
  return commands;
}

}  // namespace grinder
