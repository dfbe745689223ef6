#pragma once

#include <string>

#include "coordinator/failures/title_parts.hpp"
#include "schema/model/failure_name.hpp"

namespace grinder {

// How a failure looked in one build. A signature holds line numbers, so an edit anywhere above the line changes it.
struct FailureForm {
  FailureForm(FailureName name, std::string title);

  FailureName name;
  std::string title;
  TitleParts parts;
};

// How good the reason is to take failures of two builds for one, from the weakest to the best.
enum class Likeness : uint8_t {
  none,
  nearby,    // They are in the same function, and say different things.
  reworded,  // Most of their words are the same.
  // This ranks below `moved`, since an edit can move one assertion to the very line where another was.
  same_signature,
  moved,  // Only the line, file or function differs.
  same,
};

Likeness likeness_of(const FailureForm& one, const FailureForm& other);

}  // namespace grinder
