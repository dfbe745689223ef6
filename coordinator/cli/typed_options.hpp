#pragma once

#include <map>
#include <string>

#include "coordinator/cli/grind_options.hpp"
#include "schema/base/error.hpp"

namespace grinder {

// What was typed for each field of a request. The checks of specs and of the API name fields, which someone at a
// terminal has never seen.
class TypedOptions {
 public:
  void add(const GrindOption& option);
  // For any other option, by its long name without the dashes.
  void add_setting(const std::string& name);
  // For an argument that is no option. `words` say which one it is.
  void add_argument(const std::string& field, const std::string& words) { by_field_[field] = words; }

  // The error with the option in place of its field. A field that was not typed stays, as it came from a file, a
  // target or an earlier grind.
  BadInput reworded(const BadInput& error) const;

 private:
  std::map<std::string, std::string> by_field_;
};

}  // namespace grinder
