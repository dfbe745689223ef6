#pragma once

#include <string>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/base/text.hpp"

namespace grinder::test {

// The tests run from the root of the checkout.
inline std::string fixture(const std::string& name) {
  return "tests/fixtures/" + name;
}

// Real reports from other projects, in the directory that GRINDER_CORPUS names. Tests that need them skip without it.
inline std::string corpus(const std::string& name) {
  const std::string directory = from_environment("GRINDER_CORPUS");
  return directory.empty() ? "" : directory + "/" + name;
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
