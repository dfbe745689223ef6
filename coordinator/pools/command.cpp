#include "coordinator/pools/command.hpp"

#include <fmt/core.h>

#include "coordinator/io/command.hpp"

namespace grinder {
namespace {

// kubectl repeats itself, and puts its conclusion last.
std::string last_lines(std::string_view text) {
  constexpr size_t most = 3;
  Strings lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
    if (lines.size() > most) lines.erase(lines.begin());
  }
  return join(lines, "; ");
}

}  // namespace

std::string run_engine_command(const Strings& arguments, std::string_view input, const std::stop_token& stop,
                               Seconds timeout) {
  const std::string& program = arguments.front();
  const CommandEnd end = run_command({.arguments = arguments, .input = input, .time_limit = timeout, .stop = stop});
  if (end.code == 0) return end.output;
  const std::string words = last_lines(end.errors);
  if (words.empty()) throw std::runtime_error(fmt::format("{} exited with {}", program, end.code));
  throw std::runtime_error(words.starts_with(program) ? words : program + ": " + words);
}

}  // namespace grinder
