#pragma once

#include <set>
#include <string>
#include <string_view>

#include "schema/base/text.hpp"

namespace grinder {

// A failure's title, as in "KeyError in load (cache.py:7): no such key", taken apart. Titles serve for this because the
// agents of every release send them in this form, and every stored group has one.
struct TitleParts {
  std::string head;       // The test and the kind of failure.
  std::string functions;  // Empty if the title names only files.
  Strings files;          // Empty if it names no place.
  int64_t line = 0;       // Of the first place.
  std::string message;
  std::set<std::string> words;  // Those of the message that say something about the cause.
};

TitleParts parts_of(std::string_view title);

}  // namespace grinder
