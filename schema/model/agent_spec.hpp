#pragma once

#include "schema/model/spec.hpp"

// What an agent is told of a spec, and whether it can do that. An agent refuses a field that it does not know, since to
// ignore one would run another test than was asked for.
namespace grinder {

// The abilities of this release's agent: the names of the fields that are for agents.
Strings own_abilities();
// Those that a machine states or, if its agent is too old to state any, those of the first release.
const Strings& abilities_of(const Machine& machine);

// Both lists are sorted.
Strings abilities_needed(const Spec& spec);
Strings abilities_lacking(const Strings& needed, const Machine& machine);

// The fields that an agent needs to run the spec.
Json spec_for_agents(const Spec& spec);
// The same, with all other fields that the first release knew. The routes for replays and candidates have promised
// them.
Json spec_for_replay(const Spec& spec);

// The fields that an agent may ignore; null if there are none.
Json hints_for_agents(const Spec& spec);
// What an agent was sent, with the hints that this release knows.
Json with_hints(Json spec, const Json& hints);

}  // namespace grinder
