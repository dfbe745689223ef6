#include <algorithm>
#include <map>
#include <set>

#include "agent/causes/frames.hpp"
#include "agent/causes/hang_site.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

struct DumpedThread {
  Stack stack;
  bool is_main = false;  // It runs the test or the program, so it says more than threads in the background.
  bool is_running = false;
};

bool is_own(const Frame& frame) {
  return !frame.library;
}

std::vector<DumpedThread> goroutines_in(std::string_view output) {
  static const Pattern goroutine{R"(^goroutine \d+ .*\[(.*)\]:\n((?:.+\n)+))"};
  static const Pattern awaits_subtests{R"(^testing\.(?:\(\*T\)\.(?:Run|Parallel)|tRunner\.func1|\(\*M\)\.Run)\()"};
  static const Pattern entry{R"(^(?:testing\.tRunner|main\.main)\()"};
  std::vector<DumpedThread> threads;
  for (Match next = goroutine.first_in(output); next; next = goroutine.first_in(next.after)) {
    const std::string_view frames = next[2].substr(0, next[2].find("created by "));
    if (!awaits_subtests.found_in(frames))
      threads.push_back({go_frames(frames), entry.found_in(frames), next[1].starts_with("run")});
  }
  return threads;
}

std::vector<DumpedThread> python_threads_in(std::string_view output, bool was_spinning) {
  static const Pattern from_faulthandler{
      R"(^(?:Current thread|Thread) 0x.*\(most recent call first\):\n((?: +File .*\n)+))"};
  static const Pattern interrupted{R"(Traceback \(most recent call last\):\n((?: .*\n)+)KeyboardInterrupt)"};
  static const Pattern from_pytest{R"(^(\S+\.py):(\d+): KeyboardInterrupt)"};
  std::vector<DumpedThread> threads;
  for (Match next = from_faulthandler.first_in(output); next; next = from_faulthandler.first_in(next.after)) {
    const bool is_main = next[1].find("in _bootstrap_inner") == std::string_view::npos;
    threads.push_back({leading_stack(next[1], python_frame, 0, 0), is_main, was_spinning});
  }
  for (Match next = interrupted.first_in(output); next; next = interrupted.first_in(next.after))
    threads.push_back({python_traceback(next[1]), true, was_spinning});
  if (const Match place = from_pytest.first_in(output))
    threads.push_back({{{"", place_of(place[1], place[2]), is_python_library(place[1])}}, true});
  // The scripts that start a runner are no part of the test.
  for (DumpedThread& thread : threads) {
    const auto in_runner = [](const Frame& frame) { return frame.library && frame.place.starts_with("runner.py:"); };
    thread.stack.erase(std::find_if(thread.stack.begin(), thread.stack.end(), in_runner), thread.stack.end());
    std::erase_if(thread.stack, [](const Frame& frame) {
      return frame.place.starts_with("<string>") && frame.function == "<module>";
    });
  }
  return threads;
}

bool waits_for_child(const Stack& stack) {
  static const Pattern waiting{R"(\A(?:subprocess\.py:|popen_fork\.py:|exec\.\(\*Cmd\)\.Wait))"};
  return std::any_of(stack.begin(), std::find_if(stack.begin(), stack.end(), is_own), [](const Frame& frame) {
    return waiting.found_in(frame.place) || waiting.found_in(frame.function);
  });
}

// Lines are left out: a loop that polls is caught on any of its own.
std::string site_of_thread(const DumpedThread& thread) {
  Stack stack = thread.stack;
  std::erase_if(stack, [](const Frame& frame) { return frame.library; });
  const auto is_entry = [](const Frame& frame) {
    return frame.function == "<module>" || frame.function == "main" || frame.function == "main.main";
  };
  while (thread.is_running && stack.size() > 1 && is_entry(stack.back())) stack.pop_back();
  if (thread.is_running) stack.erase(stack.begin(), stack.end() - 1);
  for (Frame& frame : stack) {
    if (!frame.function.empty()) frame.place.resize(std::min(frame.place.rfind(':'), frame.place.size()));
  }
  return site_of(stack);
}

}  // namespace

RuntimeHang runtime_hang(std::string_view output, bool was_spinning) {
  if (const size_t java = output.find("Full thread dump "); java != std::string_view::npos) {
    const HangSite hang = hang_site(output.substr(java));
    if (hang.names_function) return {hang.site};
  }
  std::vector<DumpedThread> threads = goroutines_in(output);
  for (DumpedThread& thread : python_threads_in(output, was_spinning)) threads.push_back(std::move(thread));
  // The best rank comes first. The sites are a set, since the order of threads varies.
  std::map<std::pair<bool, bool>, std::set<std::string>> sites;
  for (const DumpedThread& thread : threads) {
    if (std::any_of(thread.stack.begin(), thread.stack.end(), is_own))
      sites[{!thread.is_main, waits_for_child(thread.stack)}].insert(site_of_thread(thread));
  }
  if (sites.empty()) return {};
  const auto& [rank, best] = *sites.begin();
  return {join(Strings(best.begin(), best.end()), " and "), rank.second};
}

}  // namespace grinder
