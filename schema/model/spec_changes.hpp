#pragma once

#include "schema/base/json.hpp"

// How one spec, as a JSON document, changes another: for a rerun, a variant or a target.
namespace grinder {

// A spec with checked changes applied: scalars and the command replace, objects merge, lists append, and variants
// merge by name. A new source for the workspace replaces the old one and whatever pinned it.
Json with_changes(Json spec, const Json& changes);

// The whole grind's fields as one variant sees them.
Json as_seen_by(Json spec, const Json& variant);

// The spec of a rerun: `request` holds changed fields and "unset", a list such as "on", "env.NAME" or
// "variants.NAME". Its "where_failed" and "run" are left to the caller.
// The seed is cleared unless it is given. Throws BadInput.
Json rerun_of(Json spec, const Json& request);

// [{"field", "from", "to"}] for each top-level field that differs, but for what the coordinator adds.
Json differences(const Json& before, const Json& after);

}  // namespace grinder
