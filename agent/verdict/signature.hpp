#pragma once

#include <string>

#include "agent/causes/causes.hpp"
#include "agent/verdict/judge.hpp"

namespace grinder {

// Gives a judgement whose outcome is a failure its signature, alias, title and message.
void sign(const Evidence& evidence, Judgement& judgement);
// The same for a cause that is known. The first release judged no single case, so the alias is the signature.
void sign_as(const Cause& cause, const Strings& run_specific, Judgement& judgement);

// "SIGSEGV", or "signal 40".
std::string signal_name(int signal);

}  // namespace grinder
