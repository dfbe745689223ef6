#pragma once

#include "schema/wire/http.hpp"

namespace grinder::wire {

bool is_loopback(const std::string& host);

// Whether a list such as NO_PROXY's has the host, a domain above it, or a range of addresses with it.
bool is_listed(const std::string& host, std::string_view list);

// The one that is `given`, or else the one that the environment names for this address, as curl reads it. "none" is no
// proxy. Throws BadInput.
std::optional<Proxy> proxy_for(const Address& address, const std::string& given);

}  // namespace grinder::wire
