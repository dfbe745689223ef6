#pragma once

#include <string>
#include <vector>

#include "coordinator/targets/grinder_parameters.hpp"

// Saved specs with parameters, and how one becomes a grind's spec. No I/O; mistakes throw BadInput.
namespace grinder {

struct Target {
  std::string name;
  Json spec;
  Parameters defaults;
  std::string description;
  bool gate = false;
  std::string case_parameter;
  Strings triage_refs;  // A trigger token may triage their commits, as it may those of its own ref.
};

Target parse_target(const std::string& name, const Json& definition);
// For a definition that was accepted once, perhaps by another release. It refuses nothing.
Target load_target(const std::string& name, const Json& stored);
Json definition_of(const Target& target);
// Tries it with its defaults, and gives the spec that results.
Json check_target(const Target& target, const Platforms& platforms);
// What is probably a slip, though it can be saved.
Strings warnings_of(const Target& target);

struct FormField {
  std::string name;
  std::string default_value;
  std::string description;
  bool is_boolean = false;
  Strings choices;
  bool is_standard = false;
};

// All the parameters that it takes, its own first.
std::vector<FormField> form_of(const Target& target);

struct Resolved {
  Json spec;
  Json changes;  // What is left of the request, to apply to `spec`.
  Strings warnings;
};

// `request` holds "parameters" and any other fields to change.
Resolved resolve(const Target& target, const Json& request, const Platforms& platforms);
// For a rerun: the old spec, with what follows from the parameters that the request changes.
Resolved resolve_again(const Target& target, const Json& old_spec, const Json& request, const Platforms& platforms);

// The parameter in which the target takes a test case, or "" if it runs a whole suite.
std::string parameter_for_case(const Target& target);
// What such a target is given for the case with this full name. CASE_SUITE and CASE_NAME always hold the parts.
Parameters parameters_of_case(const std::string& name, const std::string& suite, const std::string& short_name,
                              const std::string& parameter);
// The same where only the full name is known.
Parameters parameters_of_case(const std::string& name, const std::string& parameter);
// Whether a command that is handed the name, or a part of it, could take that for an option.
bool could_be_option(const std::string& name, const std::string& parameter);

// The first field of a request that changes what is run, rather than how often and where; or nothing.
std::string field_beyond_target(const Json& request);

}  // namespace grinder
