#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace grinder {

struct ValgrindError {
  std::string kind;  // Such as InvalidRead or Leak_DefinitelyLost.
  std::string text;  // As Valgrind prints it without --xml.
};

struct ValgrindReport {
  std::vector<ValgrindError> errors;
  std::string fatal_signal;  // As text; "" if the process got none.
};

// The XML of one process, read as far as it goes.
ValgrindReport read_valgrind_xml(std::string_view xml, int64_t pid);

}  // namespace grinder
