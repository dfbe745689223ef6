#pragma once

#include <string>
#include <string_view>

namespace grinder {

// Why JVM flags from someone who may not run code cannot be passed on, or "" if they can. They must stay text in make
// and in a shell, start no program, load nothing, and name no file outside the workspace.
std::string problem_with_jvm_flags(std::string_view flags);

}  // namespace grinder
