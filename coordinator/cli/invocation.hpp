#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "coordinator/cli/typed_options.hpp"
#include "schema/base/json.hpp"
#include "schema/base/text.hpp"

namespace grinder {

struct ConnectionOptions {
  std::string server;
  std::string token_file;
  std::string ca_file;
  std::string data;
  bool local = false;
};

// A command line, understood.
struct Invocation {
  std::string command;  // With its action, if it has any: "target put".
  ConnectionOptions connection;
  int64_t grind = 0;
  bool has_grind = false;
  int64_t run = 0;
  bool json = false;
  bool detach = false;

  // For the commands that start a grind: spec fields, and for rerun also where_failed, run and unset.
  Json changes = Json::object();
  std::string spec_file;
  std::string name;  // Of a test, agent, target, token or file.
  Strings hosts;
  Strings reports;  // Of a CI build, as are the labels.
  Strings labels;
  Strings triage_refs;

  // The other options by their long names, such as "format". A flag's value is "true".
  std::map<std::string, std::string> settings;
  TypedOptions typed;
  std::string setting(const std::string& name) const { return settings.contains(name) ? settings.at(name) : ""; }
  bool has(const std::string& name) const { return !setting(name).empty(); }
};

// The invocation, or the exit code after printing help or a usage error. Throws BadInput for a bad value.
std::variant<Invocation, int> parse_invocation(Strings arguments);

}  // namespace grinder
