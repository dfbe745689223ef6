#pragma once

#include <string_view>

#include "schema/base/text.hpp"
#include "schema/model/judgement.hpp"

namespace grinder {

// Whether a run that did not pass shows that its build has no such test, as against one that is skipped or does not
// compile. `words` are those of the command or script that printed `output`.
bool shows_missing_test(const Judgement& judgement, const Strings& words, std::string_view output);

}  // namespace grinder
