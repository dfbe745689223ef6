#pragma once

#include <optional>
#include <string>

#include "schema/model/machine.hpp"

namespace grinder {

// Where a CI build's results come from. Only the project and the machine's name are never empty.
struct BuildOrigin {
  std::string project;
  std::string commit;
  std::string branch;
  std::string change;  // A pull request.
  std::string build;   // As its CI system knows it.
  std::string shard;
  std::optional<int64_t> attempt;
  std::string job;  // Without an attempt, each new job of a shard is its next attempt.
  std::string url;
  Machine machine;
  bool is_main = false;
};

// The members of a request that parse_build_origin reads, separated by spaces.
inline constexpr std::string_view origin_fields =
    "project default_project commit branch change build shard attempt job url machine labels main_branch";

// Without a project, that of the token is taken, and then "default_project". Throws BadInput.
BuildOrigin parse_build_origin(const Field& request, const std::string& project_of_token);

Machine build_machine(std::string name, Strings labels);

// A number that stands for these texts in the database.
int64_t key_of_texts(const Strings& texts);

}  // namespace grinder
