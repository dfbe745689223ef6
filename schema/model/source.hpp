#pragma once

#include <string>

#include "schema/base/text.hpp"

namespace grinder {

// Something that a set-up fetches and that moves, such as a branch or "the latest build". The coordinator asks once
// where it stands, and the answer is its pin.
struct Source {
  enum class Kind : uint8_t {
    branch,    // Each of `addresses` is a repository, a space and a ref. The pin is the first that exists, and its
               // commit.
    archives,  // URLs. One that names the latest build is pinned where it leads. Only the first of those must exist.
    listing,  // The URL of a directory that has a numbered one for each build. The pin lists the newest one's archives.
  };

  std::string name;
  Kind kind = Kind::branch;
  Strings addresses;
  std::string parameter;     // That a problem is blamed on.
  bool is_optional = false;  // It is one platform's, and others may do without it.
};

// In the address of a JDK, the version that is being developed. Adoptium's API knows which that is.
inline constexpr std::string_view tip_version = "TIP";

}  // namespace grinder
