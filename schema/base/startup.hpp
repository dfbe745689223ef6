#pragma once

#include <sys/resource.h>

#include <functional>
#include <string>

// What both programs do as they start.
namespace grinder {

inline constexpr int exit_bad_usage = 2;
inline constexpr int exit_no_verdict = 3;
inline constexpr int exit_interrupted = 130;

// Prints what `body` throws, and turns it into the exit code: 2 for BadInput, 3 for the rest.
int run_program(const char* name, const std::function<int()>& body);

inline constexpr const char* token_needed = "a token is needed: give --token-file, or set GRINDER_TOKEN";

// From the file, or with no file from GRINDER_TOKEN. Throws if there is none.
std::string read_token(const std::string& path);

// The directory that an XDG variable names, or its default below the home directory.
std::string user_directory(const char* variable, const std::string& below_home);

// The usual soft limit is about a thousand, and each agent or slot needs some. Gives the limit as it was.
rlimit allow_most_open_files();

}  // namespace grinder
