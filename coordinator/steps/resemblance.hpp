#pragma once

#include <string_view>

#include "coordinator/steps/step_result.hpp"

namespace grinder {

// A text's words in lower case, each between spaces. Numbers, punctuation and colours, which differ between two logs of
// one failure, are left out.
std::string plain_words(std::string_view text);

// Whether a log or report with these plain words shows this failure.
bool shows_failure(std::string_view words, const FailureKind& kind);

}  // namespace grinder
