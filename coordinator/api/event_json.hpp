#pragma once

#include "coordinator/api/api.hpp"

namespace grinder {

// What a webhook says of an event. Null if there is nothing to tell.
Json event_json(Api& api, const GrindEvent& event, const std::string& base_url);

}  // namespace grinder
