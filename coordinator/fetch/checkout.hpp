#pragma once

#include "coordinator/fetch/git_mirrors.hpp"

namespace grinder {

// Writes the files of the commit, without .git: those of its submodules and those in Git LFS too. Gives the commit's
// time. Throws BadInput or Unreachable.
int64_t check_out(GitMirrors& mirrors, const FetchSettings& settings, const std::string& url, const std::string& commit,
                  const std::string& destination);

}  // namespace grinder
