#pragma once

#include <string>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder::test {

// The tests run from the root of the checkout.
inline std::string fixture(const std::string& name) {
  return "tests/fixtures/" + name;
}

// Real reports from other projects, kept beside the checkout. Tests that need them skip when they are absent.
inline std::string corpus(const std::string& name) {
  return "../shared/corpus/" + name;
}

// The message of the BadInput that `action` throws, or "accepted".
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace grinder::test
