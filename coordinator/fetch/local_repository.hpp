#pragma once

#include "coordinator/fetch/git.hpp"

namespace grinder {

// A repository on the coordinator's machine, such as the user's own checkout. It knows things that a fetch from it does
// not bring: where it was cloned from, its submodules and its large files.
struct LocalRepository {
  std::string work_tree;  // Empty if it is bare.
  std::string git_directory;
  std::string common_directory;  // The same, except in a linked work tree.
  Git::Config config;

  // "" if it is not set.
  std::string setting(const std::string& key) const { return config.contains(key) ? config.at(key) : ""; }
  // The address of origin, or of its only remote, or "".
  std::string upstream() const;
  // For a partial clone, the address that has the objects which it lacks. Otherwise "".
  std::string promisor() const;
};

// Nothing for an address on another machine, or one that is no repository.
std::optional<LocalRepository> local_repository_at(const std::string& url, const FetchSettings& settings);

}  // namespace grinder
