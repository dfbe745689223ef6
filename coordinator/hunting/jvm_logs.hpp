#pragma once

#include <string_view>

#include "schema/base/text.hpp"

// What a run's output says about the JVM that it ran in.
namespace grinder {

inline constexpr const char* hotspot_listing = "-XX:+PrintCompilation";
inline constexpr const char* openj9_listing = "-Xjit:verbose";

bool has_java_frames(std::string_view log);

// Each once, in the order in which they were first compiled. HotSpot's read "Class::method", and OpenJ9's are whole
// lines of a limit file.
Strings compiled_methods_in(std::string_view log);

// "java/lang/Math.max(II)I", from a line of a limit file.
std::string method_of_limit_line(std::string_view line);

}  // namespace grinder
