#include "schema/model/failure_name.hpp"

#include <algorithm>

namespace grinder {

bool FailureName::answers_to(std::string_view start) const {
  const auto fits = [start](const std::string& name) { return name.starts_with(start); };
  return fits(signature) || std::any_of(aliases.begin(), aliases.end(), fits);
}

bool FailureName::has_alias(const std::string& old_signature) const {
  return std::find(aliases.begin(), aliases.end(), old_signature) != aliases.end();
}

bool same_failure(const FailureName& one, const FailureName& other) {
  return one.signature == other.signature || (one.aliases.empty() && other.has_alias(one.signature)) ||
         (other.aliases.empty() && one.has_alias(other.signature));
}

}  // namespace grinder
