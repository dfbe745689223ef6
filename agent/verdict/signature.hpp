#pragma once

#include <string>

#include "agent/verdict/judge.hpp"

namespace grinder {

// Gives a judgement whose outcome is a failure its signature and title.
void sign(const Evidence& evidence, Judgement& judgement);

// Whether the log holds a failure of a known kind, such as an assertion or an exception with its stack.
bool shows_known_failure(const Evidence& evidence);

// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);

}  // namespace grinder
