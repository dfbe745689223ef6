#pragma once

#include <memory>
#include <string>

namespace grinder::wire {

// Certificates and keys, read once. Both makers throw BadInput, and allow TLS 1.2 and later.
struct Tls;

std::shared_ptr<Tls> tls_for_server(const std::string& certificate_file, const std::string& key_file);
// It trusts the authorities in `ca_file`, or with none the system's, and checks the server's name.
std::shared_ptr<Tls> tls_for_client(const std::string& ca_file);

}  // namespace grinder::wire
