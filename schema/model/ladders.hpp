#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct Rung {
  std::string name;
  std::string level;  // What a failure that starts here needs, for people. Neighbouring rungs may share one.
  Strings flags;
};

// By JVM, each from the interpreter to full optimisation.
const std::map<std::string, std::vector<Rung>>& ladders();

// The variants of the ladder with this name, as a spec lists them. Throws BadInput.
Json ladder_variants(std::string_view name);

}  // namespace grinder
