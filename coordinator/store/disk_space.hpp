#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// With less than this, a grind's first few commits would use up the rest.
inline bool has_full_disk(const std::string& data_directory) {
  return free_bytes(data_directory).value_or(INT64_MAX) < (512 << 10);
}

inline std::string full_disk_text(const std::string& data_directory) {
  return "the disk that holds " + data_directory + " is full";
}

}  // namespace grinder
