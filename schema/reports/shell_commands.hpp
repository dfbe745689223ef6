#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Enough of a shell's syntax to find a program's arguments in a short script.
namespace grinder {

struct ShellWord {
  std::string text;       // Without its quotes. Variables and substitutions are as they were written.
  std::string source;     // As it stands in the script. Empty for a word that is not from one.
  size_t script_end = 0;  // The offset after it.
};

struct ShellCommand {
  std::vector<ShellWord> words;  // Up to its first redirection.
  bool is_redirected = false;    // Its output goes to a file or a pipe.
};

// Nothing if the script is too involved for that, as with a here-document or a quote that is never closed.
std::optional<std::vector<ShellCommand>> shell_commands(std::string_view script);

}  // namespace grinder
