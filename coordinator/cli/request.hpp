#pragma once

#include "coordinator/cli/session.hpp"

// From files and options to a request for the coordinator.
namespace grinder {

// The bytes of the file that an option names. Throws BadInput. `limit` is a whole number of MiB.
std::string read_option_file(const Invocation& invocation, const std::string& option, size_t limit);

// A JSON object from a file, or for "-" from stdin. Throws BadInput.
Json read_json(const std::string& file, const std::string& option);
// Paths mean something only here, so they are turned into what means the same to the coordinator.
// What `earlier` has excluded stays out of an upload.
Json without_local_paths(Json fields, Session& session, const Json& earlier = {});
// The changes of `run` over its --spec file, if it has one.
Json first_request(const Json& file, const Json& changes, Session& session);

// Starts the agent of a local grind, with slots for the widest variant of `spec`, and gives the query that names it.
// The other variants are then held to the cores, in `request`.
std::string start_private_agent(std::optional<PrivateAgent>& agent, Session& session, const Json& spec, Json& request,
                                bool quiet);

}  // namespace grinder
