#pragma once

#include <functional>
#include <string>

#include "agent/process/interrupt.hpp"
#include "schema/base/json.hpp"
#include "schema/wire/client.hpp"

namespace grinder {

// The agent's HTTP calls, for what is too large for its WebSocket. Each is harmless to repeat, so while the coordinator
// cannot be reached each is tried again, for up to `patience`. Then, or if refused, it throws std::runtime_error.
class CoordinatorClient {
 public:
  CoordinatorClient(std::function<wire::Address()> address, std::string token, Seconds patience)
      : address_(std::move(address)), token_(std::move(token)), patience_(patience) {}

  wire::Address address() const { return address_(); }
  wire::Headers authorization() const { return {{"Authorization", "Bearer " + token_}}; }

  Json get(const std::string& path, const Interrupt& interrupt) const;
  Json post(const std::string& path, const Json& body, const Interrupt& interrupt) const;
  void download_blob(const std::string& hash, const std::string& destination, const Interrupt& interrupt) const;
  // Returns its hash.
  std::string upload_blob(const std::string& path, const Interrupt& interrupt) const;

 private:
  // The call is made afresh for each try.
  std::string perform(const std::function<wire::Call()>& make_call, const Interrupt& interrupt) const;

  std::function<wire::Address()> address_;
  std::string token_;
  Seconds patience_;
};

}  // namespace grinder
