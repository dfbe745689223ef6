#include "agent/causes/hang_site.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "agent/causes/frames.hpp"
#include "schema/base/text.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// In order of how much a thread says about the hang.
enum class Activity : uint8_t { awaiting_child, joining, waiting, running };

struct Thread {
  Stack stack;
  Activity activity = Activity::running;
  std::string_view wait;  // How it waits, in words.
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
const Pattern child_wait{R"(^_*(?:GI_+)?(?:libc_|do_|kernel_)?(?:wait(?:pid|id|[34])?|sigsuspend|system|pclose)$)"
                         R"(|^(?:ProcessImpl|UNIXProcess)\.waitFor$)"};
const Pattern thread_join{R"(pthread_\w*join|[Tt]hread(?:::|\.)join$)"};
const Pattern not_a_wait{"(?i)thread|clock_get"};  // Only look like "read" and "lock".

struct Wait {
  std::string_view words;
  Pattern call;  // A library function or a kernel wait channel.
};

const Wait waits[] = {
    {"sleeping", Pattern{"(?i)sleep|pause"}},
    {"polling", Pattern{"(?i)poll|select"}},
    {"in I/O", Pattern{"(?i)read|write|recv|send|accept|connect|open|pipe|partner|sk_wait|wait_woken"}},
    {"waiting", Pattern{"(?i)wait|futex|lock|park|syscall"}},
};

// Programs that start others or pass on their output.
const Pattern shell{R"(^(?:(?:ba|da|z|k|a)?sh|g?make|timeout|env|time|xargs|tee|cat|grep|tail|ctest|cargo)$)"};

// Takes the calls that a thread's own code is inside, innermost first.
void note_call(Thread& thread, std::string_view name) {
  // Go's scheduler parks its threads in whichever way suits it at the moment.
  if (name.starts_with("runtime.")) return;
  if (child_wait.found_in(name)) thread.activity = Activity::awaiting_child;
  if (thread_join.found_in(name)) thread.activity = std::min(thread.activity, Activity::joining);
  const std::string call = not_a_wait.replaced(std::string(name), "");
  for (const Wait& wait : waits) {
    if (!thread.wait.empty() || !wait.call.found_in(call)) continue;
    thread.wait = wait.words;
    thread.activity = std::min(thread.activity, Activity::waiting);
  }
}

Thread read_thread(std::string_view text) {
  static const Pattern java_waits{R"(Thread\.State: (?:BLOCKED|WAITING|TIMED_WAITING))"};
  static const Pattern wait_channel{R"(\Athread \d+: .*, waiting in (\w+))"};
  Thread thread{.java = text.starts_with('"')};
  thread.stack = leading_stack(text, thread.java ? java_frame : native_frame, 4, 3);
  note_call(thread, wait_channel.first_in(text)[1]);
  for (const Frame& frame : thread.stack) {
    if (!frame.library && !frame.function.empty()) break;
    note_call(thread, frame.function);
  }
  if (java_waits.found_in(text)) thread.activity = std::min(thread.activity, Activity::waiting);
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
  const auto awaits = [](const auto& entry) { return entry.second.activity == Activity::awaiting_child; };
  return is_shell(process) || std::any_of(process.threads.begin(), process.threads.end(), awaits);
}

std::string joined_sites(const std::set<std::string>& sites) {
  return join(Strings(sites.begin(), sites.end()), " and ");
}

// Native frames that show only an interpreter at work, and nothing of the program that it runs.
bool is_runtime_itself(const std::string& program, const Frame& frame) {
  static const Pattern interpreter{R"(^(?:python[\d.]*|perl|ruby|node)(?: |$))"};
  return program == "java" || (frame.function == "main" && interpreter.found_in(program));
}

// The sites of the busiest threads, as a set: neither their order nor their number is the same in every run.
std::string function_sites(const std::vector<const Process*>& processes) {
  std::map<Activity, std::set<std::string>> sites;
  for (const Process* process : processes) {
    if (is_shell(*process)) continue;
    const std::string program = program_of(*process);
    for (const auto& [id, thread] : process->threads) {
      const Stack frames = telling_frames(thread.stack);
      if (frames.empty() || frames.front().library) continue;
      if (thread.java || !is_runtime_itself(program, frames.front())) sites[thread.activity].insert(site_of(frames));
    }
  }
  return sites.empty() ? "" : joined_sites(sites.rbegin()->second);
}

// Without symbols, only the program and what its first thread does tell hangs apart.
std::string program_site(const Process& process) {
  const auto lower_id = [](const auto& a, const auto& b) {
    return std::pair(a.first.size(), a.first) < std::pair(b.first.size(), b.first);
  };
  const auto first = std::min_element(process.threads.begin(), process.threads.end(), lower_id);
  const bool known = first != process.threads.end() && !first->second.wait.empty();
  return "in " + program_of(process) + (known ? " (" + std::string(first->second.wait) + ")" : "");
}

std::string program_sites(const std::vector<const Process*>& processes) {
  std::set<std::string> programs;
  std::set<std::string> shells;
  for (const Process* process : processes) {
    if (!process->command.empty()) (is_shell(*process) ? shells : programs).insert(program_site(*process));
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
  Stack frames = telling_frames(stack);
  // Only gdb gives lines. With them, one crash would be two groups on a farm where some agents have eu-stack.
  for (Frame& frame : frames) {
    if (!frame.function.empty()) frame.place.clear();
  }
  // A frame inside the C library, such as raise, says no more than the signal does.
  return frames.empty() || frames.front().library ? "" : site_of(frames);
}

}  // namespace grinder
