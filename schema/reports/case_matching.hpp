#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "schema/base/text.hpp"

// From what a user calls a test case to the name that reports give it.
namespace grinder {

struct CaseMatch {
  std::optional<std::string> name;
  Strings nearest;  // Without a name: some of the cases that it fits, or else those most like it, best first.
  bool is_ambiguous = false;
};

// `typed` is a full name, a runner's own id, or an end of either. They win in that order, and an end that starts with
// a whole word wins over one that does not. A name may be listed more than once.
CaseMatch match_case(std::string_view typed, std::span<const std::string_view> names);

// For a match without a name. It starts in lower case and has no full stop, like a run's reason.
std::string why_no_case(std::string_view typed, const CaseMatch& match);

}  // namespace grinder
