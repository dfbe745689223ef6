#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "schema/base/field.hpp"

namespace grinder {

inline constexpr int max_slots = 512;

// An agent as it describes itself. A run refers to the description that held when it was handed out.
struct Machine {
  std::string name;
  Strings labels;   // Listed in results.
  Strings aliases;  // Other forms of those labels: matched, but not listed.
  std::map<std::string, std::string> facts;
  Strings tools;  // Those of valgrind, gdb and so on that are in its PATH.
  // The variables that tests inherit there, each with a keyed hash: enough to say which differ, and no more.
  std::map<std::string, std::string> environment;

  bool targets_only = false;  // Its owner lets it run saved targets, and nothing else.
  Strings abilities;          // Sorted. Read them with abilities_of, since an old agent states none.

  // Its name is a label too.
  bool answers_to(std::string_view label) const;
  // The VALUE of its label KEY=VALUE.
  std::optional<std::string> label_value(std::string_view key) const;
};

// Derived from the content, so equal descriptions are stored once.
using MachineId = int64_t;
MachineId id_of(const Machine& machine);

Json to_json(const Machine& machine);
// For a description from an agent. Throws BadInput.
Machine parse_machine(const Field& field);
// For one that was accepted once, perhaps by another release. It refuses nothing.
Machine load_machine(const Json& stored);

// Text that can name an agent, label or variant: 1 to 200 bytes, with no control characters.
std::string parse_name(const Field& field);

}  // namespace grinder
