#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include "coordinator/store/catalog.hpp"

// How a grind is asked for, by a route or by the coordinator itself, and the ways in which that can be refused.
namespace grinder {

struct Draft {
  enum class Kind : uint8_t { first, rerun, verify, bisect, narrow };

  // The command, and the last part of the route, for the kinds that have an origin.
  std::string_view verb() const {
    return std::to_array<std::string_view>({"run", "rerun", "verify", "bisect", "narrow"})
        .at(static_cast<size_t>(kind));
  }

  Kind kind = Kind::first;
  GrindId origin = 0;  // The grind to rerun, to verify or to search from.
  // A spec or a target's name for a first grind. Otherwise, the changes to the origin's spec.
  Json request = Json::object();
  // A command without a server gives these: the key of its private agent, and its working directory.
  std::optional<std::string> local_agent;
  std::optional<std::string> local_dir;
  // Only the coordinator sets the rest. A step of a hunt or triage runs what that was allowed to, with conditions that
  // run no one's code, so a saved target stays one.
  GrindId step_of = 0;
  AgentId owner;
  Json defaults;  // For the request, in the same trust.
};

struct Requester {
  std::string name;  // Shown as who started the grind.
  Role role = Role::viewer;
};

// The same draft with the same key starts one grind, however often it is sent.
struct IdempotencyKey {
  std::string text;  // Empty if there is none.
  // Tells apart ways of asking that come to the same draft. Empty for the usual one.
  std::string way;
};

class NotFound : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

class Forbidden : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

class TooLarge : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

class Reader;
// It says so if the number is that of a hunt or a triage.
NotFound no_such_grind(GrindId id, Reader& reader);

inline NotFound no_such_target(const std::string& name) {
  return NotFound("there is no target \"" + shortened(name, 200) + "\"; grinder target list shows them");
}

}  // namespace grinder
