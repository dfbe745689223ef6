#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/base/text.hpp"

namespace grinder {

// What the coordinator sends to the repositories and downloads below one URL, and nowhere else.
struct SourceCredential {
  std::string prefix;
  std::string username;  // Without one, the secret is a bearer token.
  std::string secret_file;
};

// Throws BadInput unless the prefix is safe to send a secret to, and the file holds one.
void check_credential(const SourceCredential& credential);

// Whether the URL is the prefix, or lies below it.
bool is_below(const std::string& url, const std::string& prefix);

// The Authorization header of the longest prefix that fits. The file is read each time, so its secret can be replaced.
std::optional<std::string> authorization_for(const std::string& url, const std::vector<SourceCredential>& credentials);

// What to add to the message when the server at this URL has turned a request away.
std::string advice_on_refusal(const std::string& url, const std::vector<SourceCredential>& credentials);

}  // namespace grinder
