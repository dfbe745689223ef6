#pragma once

#include <span>
#include <string_view>

namespace grinder {

// A file that the build puts into the binary.
struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

}  // namespace grinder
