#pragma once

#include <string>
#include <string_view>

// Reads the stacks of a process tree. Each process starts with the line "== process PID (parent PPID): COMMAND", and
// a core with "== core FILE: PROGRAM". Then comes the output of eu-stack, gdb, jcmd or vgdb, or lines of the form
// "thread TID: state S, waiting in WCHAN".
//
// A process may be listed several times. Only the frames that all its samples share are used, which finds a spinning
// loop whichever of its callees each sample caught.
namespace grinder {

struct HangSite {
  std::string site;             // "in merge_counters", or "" if the stacks show nothing.
  bool names_function = false;  // Otherwise only the program is known.
};

HangSite hang_site(std::string_view stacks);

struct RuntimeHang {
  std::string site;           // "in drain (depot_test.go)", or "" if the program's own code is in no stack.
  bool awaits_child = false;  // It only waits for another process.
};

// From what Go, Python or a JVM printed when it was asked for its stacks. If it was spinning, its innermost function
// is a matter of chance, and the test's own function is named.
RuntimeHang runtime_hang(std::string_view output, bool was_spinning);

// Where the crashing thread of a core was, or "".
std::string crash_site(std::string_view stacks);

}  // namespace grinder
