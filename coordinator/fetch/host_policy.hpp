#pragma once

#include <string>

#include "schema/base/text.hpp"

namespace grinder {

// The host that a download's URL or any of git's forms of address names; "localhost" for this machine and its files.
// Throws BadInput if it cannot be told.
std::string host_of_source(const std::string& address);

// Throws BadInput unless the host is listed. "*" lists all, and "*.example.org" those below that name.
void check_allowed(const std::string& address, const Strings& allowed_hosts);

// Throws BadInput if a source on another machine names an address on this one. `what` is that address, for people.
void check_may_lead_to(const std::string& source, const std::string& address, const std::string& what);

// A submodule's address, which may be relative to its parent's.
std::string resolve_submodule(std::string parent, std::string_view address);

}  // namespace grinder
