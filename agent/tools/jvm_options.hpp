#pragma once

#include <string>
#include <string_view>

#include "schema/base/text.hpp"

// The words of a JVM's or jtreg's command line.
namespace grinder {

inline constexpr std::string_view merge_option = "-XX:+MergeCompilerOptions";
inline constexpr std::string_view no_merge_option = "-XX:-MergeCompilerOptions";

bool is_xjit(std::string_view flag);
// Several become one, in the last one's place.
Strings with_one_xjit(const Strings& given);
// As a JVM splits JAVA_TOOL_OPTIONS: both kinds of quote group, and there are no escapes.
Strings split_options(std::string_view text);
// The word after which jtreg's options start, or the end.
Strings::const_iterator find_jtreg(const Strings& words);

}  // namespace grinder
