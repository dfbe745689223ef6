#pragma once

#include <vector>

#include "coordinator/fetch/fetch_settings.hpp"
#include "schema/model/source.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

// The spec's fields with `sources` for each variant. What the spec has pinned already keeps its pin. Throws BadInput.
Json with_sources_pinned(const Spec& spec, const std::vector<std::vector<Source>>& by_variant,
                         const FetchSettings& settings);

}  // namespace grinder
