#include "agent/cases/driver.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace grinder {
namespace {

bool is_option(const ShellWord& word, RunnerArguments::Names names) {
  const std::string_view name = std::string_view(word.text).substr(0, word.text.find('='));
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

bool RunnerArguments::has(Names names) const {
  return std::any_of(words.begin(), words.end(), [&](const ShellWord& word) { return is_option(word, names); });
}

void RunnerArguments::remove_flag(Names names) {
  std::erase_if(words, [&](const ShellWord& word) { return is_option(word, names); });
}

void RunnerArguments::remove_with_value(Names names) {
  for (auto word = words.begin(); word != words.end();) {
    if (!is_option(*word, names)) {
      ++word;
      continue;
    }
    const bool value_follows = word->text.find('=') == std::string::npos && word + 1 != words.end();
    word = words.erase(word, word + (value_follows ? 2 : 1));
  }
}

size_t RunnerArguments::place_of(std::string_view word) const {
  return std::find_if(words.begin(), words.end(), [&](const ShellWord& any) { return any.text == word; }) -
         words.begin();
}

void RunnerArguments::insert(size_t place, const Strings& added) {
  std::vector<ShellWord> fresh;
  fresh.reserve(added.size());
  for (const std::string& text : added) fresh.push_back({text});
  words.insert(words.begin() + static_cast<ptrdiff_t>(place), fresh.begin(), fresh.end());
}

std::span<const Driver* const> all_drivers() {
  static const std::array all = {&drivers::tkg(),        &drivers::ctest(),     &drivers::jtreg(),
                                 &drivers::maven(),      &drivers::gradle(),    &drivers::go_test(),
                                 &drivers::cargo_test(), &drivers::node_test(), &drivers::googletest()};
  return all;
}

const Driver* driver_for(RunnerKind kind) {
  for (const Driver* driver : all_drivers()) {
    if (driver->kind == kind) return driver;
  }
  return nullptr;
}

std::string regex_quoted(std::string_view text) {
  std::string quoted;
  for (const char c : text) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(c) != std::string_view::npos) quoted += '\\';
    quoted += c;
  }
  return quoted;
}

std::string checked_argument(std::string argument, std::string_view runner) {
  // Linux takes 128 KiB, which may have to hold a variable's name too.
  constexpr size_t max_argument_bytes = 127 << 10;
  if (argument.size() > max_argument_bytes)
    throw std::runtime_error("so many cases do not fit in one argument of " + std::string(runner));
  return argument;
}

void add_report(std::string_view bytes, ObservedCases& cases) {
  const Report report = read_report(bytes);
  if (report.cases_left_out() > 0) cases.is_cut = true;
  for (const TestCase& test : report.cases) cases.end(cases.start(test.suite, test.name), test.result, test.detail);
}

}  // namespace grinder
