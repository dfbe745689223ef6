#pragma once

#include <string>

#include "agent/verdict/judge.hpp"

namespace grinder {

// Gives a judgement whose outcome is a failure its signature, alias, title and message.
void sign(const Evidence& evidence, Judgement& judgement);

// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);

}  // namespace grinder
