#pragma once

#include <functional>
#include <map>
#include <string>

#include "schema/base/text.hpp"

namespace grinder {

// What a CI system says about the job that this program runs in.
struct CiJob {
  std::string system;  // Empty outside CI.
  // By the names of a build's fields in the API. Any may be empty.
  std::map<std::string, std::string> fields;
  Strings labels;
  std::string target_branch;  // Of its change.
  bool is_tag = false;
};

// Gives "" for a variable that is not set.
using Variables = std::function<std::string(const char*)>;

// Jenkins, GitHub Actions, GitLab or Buildkite.
CiJob ci_job_from(const Variables& variable);

}  // namespace grinder
