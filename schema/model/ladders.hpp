#pragma once

#include <string_view>

#include "schema/base/json.hpp"

namespace grinder {

// Variants from the interpreter to full optimisation, as [{"name": ..., "jit": [...]}], for "hotspot" or "openj9" in
// any case. Throws BadInput for another name.
Json ladder_variants(std::string_view name);

}  // namespace grinder
