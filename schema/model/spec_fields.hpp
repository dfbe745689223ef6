#pragma once

#include <string_view>

#include "schema/base/field.hpp"

// A spec as a JSON document: which fields exist, what they may hold, and how one document changes another.
namespace grinder {

inline constexpr size_t max_spec_bytes = 1 << 20;
inline constexpr int64_t max_runs = 100'000'000;
inline constexpr size_t max_variants = 32;
inline constexpr std::string_view baseline_name = "default";
inline constexpr std::string_view blob_prefix = "sha256:";

// Checks each field that is present and puts it in one form: seconds for durations, no nulls. Throws BadInput.
Json checked_fields(const Json& document);

// A spec with checked changes applied: scalars and the command replace, objects merge, lists append, and variants
// merge by name. A new source for the workspace replaces the old one and whatever pinned it.
Json with_changes(Json spec, const Json& changes);

// The whole grind's fields as one variant sees them.
Json as_seen_by(Json spec, const Json& variant);

// The spec of a rerun: `request` holds changed fields and "unset", a list such as "on", "env.NAME" or
// "variants.NAME". Its "where_failed" and "run" are left to the caller.
// The seed is cleared unless it is given. Throws BadInput.
Json rerun_of(Json spec, const Json& request);

// [{"field", "from", "to"}] for each top-level field that differs.
Json differences(const Json& before, const Json& after);

}  // namespace grinder
