#pragma once

#include <map>
#include <optional>
#include <string>

#include "coordinator/fetch/fetch_settings.hpp"

namespace grinder {

// Runs git on one repository. Only the functions that take a URL reach another. A failure throws BadInput with git's
// words, and a command that had to be cut short throws Unreachable.
class Git {
 public:
  using Config = std::map<std::string, std::string>;

  Git(std::string git_directory, const FetchSettings& settings)
      : directory_(std::move(git_directory)), settings_(settings) {}

  const std::string& directory() const { return directory_; }

  std::string run(const Strings& arguments, const Strings& variables = {}) const;
  // Its trimmed output, or nothing if it failed.
  std::optional<std::string> try_run(const Strings& arguments) const;
  void fetch(const std::string& url, const Strings& refspecs) const;
  // Fetches objects by their hashes, one on each line, as a partial clone does.
  void fetch_objects(const std::string& url, std::string_view hashes) const;

  // What a branch, a tag or HEAD names in another repository, without fetching it.
  std::optional<std::string> remote_commit(const std::string& url, const std::string& ref) const;

  std::optional<std::string> find_commit(const std::string& ref) const;
  // `source` is as for git config, such as {"--local"}. The names of sections and keys are in lower case.
  Config config(const Strings& source) const;

 private:
  std::string call(const Strings& arguments, Strings variables, std::string_view input,
                   std::optional<Seconds> patience) const;
  std::string call_remote(const std::string& url, const Strings& arguments, std::string_view input) const;

  std::string directory_;
  const FetchSettings& settings_;
};

}  // namespace grinder
