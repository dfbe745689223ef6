#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Stack traces, as debuggers and runtimes print them.
namespace grinder {

struct Frame {
  std::string function;  // Without arguments. Empty if unknown.
  std::string place;     // "file.c:12", without directories. Empty if unknown.
  bool library = false;  // In the runtime, the standard library or a test framework.
};

using Stack = std::vector<Frame>;  // Innermost first.

// Each reads one line, and returns nothing if that is not a frame.
using FrameReader = std::optional<Frame> (*)(std::string_view line);
std::optional<Frame> native_frame(std::string_view line);  // gdb, eu-stack, sanitizers and Valgrind.
std::optional<Frame> java_frame(std::string_view line);
std::optional<Frame> python_frame(std::string_view line);
std::optional<Frame> node_frame(std::string_view line);

// The first run of frames in `text`, in the order printed. Up to `first_gap` other lines may come before it, and
// `gap` between two frames.
Stack leading_stack(std::string_view text, FrameReader reader, size_t first_gap, size_t gap);

// Python prints a traceback from the outside in, with source between its frames.
Stack python_traceback(std::string_view text);

// Go gives each frame two lines. This reads all goroutines, one after another.
Stack go_frames(std::string_view text);

bool is_python_library(std::string_view path);
std::string place_of(std::string_view path, std::string_view line_number);

// The frames that identify a failure: the innermost of the program's own, and its callers for as long as it is a
// helper that many places share, such as `check` or `lock`. Library frames serve if there is no other.
Stack telling_frames(const Stack& stack);

// Those frames in words: "in lookup (cache.c:7)", "at cache.c:7" or "".
std::string site_of(const Stack& stack);

// Unbounded recursion runs out of stack in any function of its cycle, or in one that they call. This names the cycle.
std::string site_of_recursion(const Stack& stack);

}  // namespace grinder
