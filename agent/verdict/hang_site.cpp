#include "agent/verdict/hang_site.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "agent/verdict/frames.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// In order of how much a thread says about the hang.
enum class Activity : uint8_t { joining, waiting, running };

struct Thread {
  Stack stack;
  Activity activity = Activity::running;
  bool java = false;
};

struct Process {
  std::string_view parent;
  std::string_view command;
  std::map<std::string_view, Thread> threads;  // By id.
};

using Processes = std::map<std::string_view, Process>;  // By id.

const Pattern process_heading{R"(^== process (\d+) \(parent (\d+)\): (.*))"};
const Pattern thread_heading{R"(^(?:TID \d+|Thread \d+|thread \d+|".*" (?:#\d+|prio=|daemon )))"};
const Pattern joining_call{
    R"((?:^|_)(?:wait(?:pid|id|[34])?|sigsuspend|system|pclose)$|pthread_\w*join|[Tt]hread(?:::|\.)join$)"
    R"(|^Process\w*\.waitFor)"};
const Pattern waiting_call{
    R"((?i)wait|sleep|pause|poll|select|futex|lock|park|read|write|recv|send|accept|connect|open|syscall)"};
const Pattern shell{R"(^(?:(?:ba|da|z|k|a)?sh|g?make|timeout|env|time|xargs|tee|ctest|cargo)$)"};

// Judged by the library calls that the thread's own code is inside.
Activity native_activity(const Stack& stack) {
  Activity activity = Activity::running;
  for (const Frame& frame : stack) {
    if (!frame.library && !frame.function.empty()) break;
    if (joining_call.found_in(frame.function)) return Activity::joining;
    const std::string_view name = frame.function;
    // "start_thread" and "pthread_self" hold a "read" that is none.
    static const Pattern thread_word{"(?i)thread|clock_get"};
    if (waiting_call.found_in(thread_word.replaced(std::string(name), ""))) activity = Activity::waiting;
  }
  return activity;
}

Thread read_thread(std::string_view text) {
  static const Pattern java_waits{R"(Thread\.State: (?:BLOCKED|WAITING|TIMED_WAITING))"};
  static const Pattern kernel_joins{R"(, waiting in (?:do_wait|kernel_wait4|sigsuspend))"};
  Thread thread{.java = text.starts_with('"')};
  thread.stack = leading_stack(text, thread.java ? java_frame : native_frame, 4, 3);
  thread.activity = kernel_joins.found_in(text) ? Activity::joining : native_activity(thread.stack);
  if (thread.java && thread.activity == Activity::running && java_waits.found_in(text)) {
    thread.activity = Activity::waiting;
  }
  // Lines move in a running thread, and not every tool for native code prints them.
  if (!thread.java || thread.activity == Activity::running) {
    for (Frame& frame : thread.stack) frame.place.clear();
  }
  return thread;
}

void keep_shared_frames(Thread& thread, const Thread& sample) {
  const auto same_function = [](const Frame& a, const Frame& b) { return a.function == b.function; };
  const auto differs = std::mismatch(thread.stack.rbegin(), thread.stack.rend(), sample.stack.rbegin(),
                                     sample.stack.rend(), same_function);
  // A sample that could not be unwound shares nothing, and says nothing.
  if (differs.first == thread.stack.rbegin()) return;
  thread.stack.erase(thread.stack.begin(), differs.first.base());
  thread.activity = std::min(thread.activity, sample.activity);
}

void add_sample(Process& process, std::string_view text) {
  // A JVM repeats the stacks of deadlocked threads after this.
  text = text.substr(0, text.find("\nFound one Java-level deadlock"));
  for (Match heading = thread_heading.first_in(text); heading;) {
    const Match next = thread_heading.first_in(heading.after);
    const Thread sample =
        read_thread({heading[0].data(), heading[0].size() + (next ? next.before : heading.after).size()});
    const auto [entry, is_new] = process.threads.emplace(heading[0], sample);
    if (!is_new) keep_shared_frames(entry->second, sample);
    heading = next;
  }
}

Processes read_processes(std::string_view stacks) {
  Processes processes;
  Match heading = process_heading.first_in(stacks);
  if (!heading) add_sample(processes[""], stacks);
  while (heading) {
    const Match next = process_heading.first_in(heading.after);
    Process& process = processes[heading[1]];
    process.parent = heading[2];
    process.command = heading[3];
    add_sample(process, next ? next.before : heading.after);
    heading = next;
  }
  return processes;
}

// The program's name; for an interpreter, with its script.
std::string program_of(const Process& process) {
  static const Pattern words{R"(^(?:\S*/)?(\S+)(?:.*? (?:\S*/)?([^\s/]+\.(?:py|[cm]?js|pl|t|rb|sh))(?: |$))?)"};
  const Match match = words.first_in(process.command);
  return match[2].empty() ? match.text(1) : match.text(1) + " " + match.text(2);
}

bool is_shell(const Process& process) {
  return shell.found_in(split(program_of(process), ' ').front());
}

bool only_waits_for_child(const Process& process) {
  const auto joins = [](const auto& entry) { return entry.second.activity == Activity::joining; };
  return is_shell(process) || std::any_of(process.threads.begin(), process.threads.end(), joins);
}

std::string joined_sites(const std::set<std::string>& sites) {
  return join(Strings(sites.begin(), sites.end()), " and ");
}

// The sites of the busiest threads, as a set: neither their order nor their number is the same in every run.
std::string function_sites(const std::vector<const Process*>& processes) {
  std::map<Activity, std::set<std::string>> sites;
  for (const Process* process : processes) {
    if (is_shell(*process)) continue;
    for (const auto& [id, thread] : process->threads) {
      const Stack frames = telling_frames(thread.stack);
      if (!frames.empty() && !frames.front().library) sites[thread.activity].insert(site_of(frames));
    }
  }
  return sites.empty() ? "" : joined_sites(sites.rbegin()->second);
}

std::string program_sites(const std::vector<const Process*>& processes) {
  std::set<std::string> programs;
  std::set<std::string> shells;
  for (const Process* process : processes) {
    if (!process->command.empty()) (is_shell(*process) ? shells : programs).insert("in " + program_of(*process));
  }
  return joined_sites(programs.empty() ? shells : programs);
}

}  // namespace

HangSite hang_site(std::string_view stacks) {
  const Processes processes = read_processes(stacks);
  std::set<std::string_view> parents;
  for (const auto& [id, process] : processes) parents.insert(process.parent);
  std::vector<const Process*> suspects;
  for (const auto& [id, process] : processes) {
    if (id.empty() || !parents.contains(id) || !only_waits_for_child(process)) suspects.push_back(&process);
  }
  if (std::string sites = function_sites(suspects); !sites.empty()) return {sites, true};
  return {program_sites(suspects), false};
}

std::string crash_site(std::string_view stacks) {
  if (!stacks.starts_with("== core ")) return "";
  const Stack stack = leading_stack(stacks.substr(0, stacks.find("\nThread ")), native_frame, SIZE_MAX, 8);
  const Stack frames = telling_frames(stack);
  // A frame inside the C library, such as raise, says no more than the signal does.
  return frames.empty() || frames.front().library ? "" : site_of(frames);
}

}  // namespace grinder
