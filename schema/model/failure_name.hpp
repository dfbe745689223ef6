#pragma once

#include <string>
#include <string_view>

#include "schema/base/text.hpp"

namespace grinder {

// What a failure, or a group of them, is known by. Agents of the first release sign failures by other rules than
// later ones, so those also send what the old rules give, as an alias.
struct FailureName {
  std::string signature;
  Strings aliases;  // None if only the first release has signed it.

  // Whether its signature or an alias starts with `start`, which a user may have copied from any release.
  bool answers_to(std::string_view start) const;
  bool has_alias(const std::string& old_signature) const;
};

// The old rules put some different bugs in one group, so two names that both have aliases go by their signatures.
bool same_failure(const FailureName& one, const FailureName& other);

}  // namespace grinder
