#include "coordinator/fetch/local_repository.hpp"

#include "coordinator/fetch/host_policy.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

// git lets a remote be a path from the work tree.
std::string address_of_remote(const LocalRepository& repository, const std::string& name) {
  std::string address = repository.setting("remote." + name + ".url");
  if (address.empty() || address.starts_with('/') || address.find(':') != std::string::npos) return address;
  return absolute_path((repository.work_tree.empty() ? repository.git_directory : repository.work_tree) + "/" +
                       address);
}

Strings remotes_with(const Git::Config& config, const std::string& key) {
  constexpr std::string_view section = "remote.";
  Strings names;
  for (const auto& [name, value] : config) {
    if (name.starts_with(section) && name.size() > section.size() + key.size() && name.ends_with("." + key) &&
        value != "false")
      names.push_back(name.substr(section.size(), name.size() - section.size() - key.size() - 1));
  }
  return names;
}

}  // namespace

std::string LocalRepository::upstream() const {
  const Strings remotes = remotes_with(config, "url");
  return address_of_remote(*this, remotes.size() == 1 ? remotes[0] : "origin");
}

std::string LocalRepository::promisor() const {
  const Strings remotes = remotes_with(config, "promisor");
  return address_of_remote(*this, remotes.empty() ? setting("extensions.partialclone") : remotes[0]);
}

std::optional<LocalRepository> local_repository_at(const std::string& url, const FetchSettings& settings) {
  const std::string path = url.starts_with("file:///") ? url.substr(7) : url;
  if (!path.starts_with('/')) return std::nullopt;
  check_allowed(path, settings.hosts);
  const bool is_bare = !path_exists(path + "/.git");
  const Git git(is_bare ? path : path + "/.git", settings);
  const std::optional<std::string> common = git.try_run({"rev-parse", "--path-format=absolute", "--git-common-dir"});
  if (!common) return std::nullopt;
  return LocalRepository{is_bare ? "" : path, git.directory(), *common, git.config({"--file", *common + "/config"})};
}

}  // namespace grinder
