#pragma once

#include "coordinator/statistics/trials.hpp"
#include "schema/base/json.hpp"
#include "schema/model/outcome.hpp"

namespace grinder {

// Adds the fields of a Tally of schema/openapi.json.
Json with_tally(Json json, const Tally& tally);

inline Json tally_json(const Tally& tally) {
  return with_tally(Json::object(), tally);
}

inline Json tally_json(const Trials& trials) {
  Tally tally;
  tally[Outcome::fail] = trials.failures;
  tally[Outcome::pass] = trials.runs - trials.failures;
  return tally_json(tally);
}

}  // namespace grinder
