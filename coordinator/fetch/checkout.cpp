#include "coordinator/fetch/checkout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/fetch/host_policy.hpp"
#include "coordinator/fetch/large_files.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

struct Submodule {
  std::string name;
  std::string path;
  std::string address;
  std::string commit;
  bool is_optional = false;  // With "update = none", git leaves it out unless asked.
};

// Those that .gitmodules names and the commit has.
std::vector<Submodule> submodules_of(const Git& mirror, const std::string& commit) {
  if (mirror.run({"ls-tree", commit, ".gitmodules"}).empty()) return {};
  Git::Config config = mirror.config({"--blob", commit + ":.gitmodules"});
  constexpr std::string_view section = "submodule.";
  constexpr std::string_view ending = ".path";
  std::map<std::string, std::string> names;
  for (const auto& [key, path] : config) {
    if (key.starts_with(section) && key.ends_with(ending) && key.size() > section.size() + ending.size())
      names[path] = key.substr(section.size(), key.size() - section.size() - ending.size());
  }
  const std::string tree = mirror.run({"ls-tree", "-r", "-z", commit});
  constexpr std::string_view mark = "160000 commit ";
  std::vector<Submodule> submodules;
  for (const std::string_view entry : split(tree, '\0')) {
    const size_t tab = entry.find('\t');
    const auto named = entry.starts_with(mark) ? names.find(std::string(entry.substr(tab + 1))) : names.end();
    if (named == names.end()) continue;
    const std::string keys = std::string(section) + named->second;
    submodules.push_back({named->second, named->first, config[keys + ".url"],
                          std::string(entry.substr(mark.size(), tab - mark.size())),
                          config[keys + ".update"] == "none"});
  }
  return submodules;
}

// Where the user's checkout has its own copy, which may hold commits that were never pushed; or "".
std::string own_copy_of(const Submodule& submodule, const LocalRepository& parent) {
  if (std::string tree = parent.work_tree + "/" + submodule.path;
      !parent.work_tree.empty() && path_exists(tree + "/.git"))
    return tree;
  const std::string kept = parent.common_directory + "/modules/" + submodule.name;
  return submodule.name.find("..") == std::string::npos && path_exists(kept + "/HEAD") ? kept : "";
}

// The addresses to try, in order. To git, a relative address in a clone starts from the clone's remote.
Strings places_of(const Submodule& submodule, const std::string& url, const std::optional<LocalRepository>& local) {
  Strings places = {local ? own_copy_of(submodule, *local) : ""};
  if (submodule.is_optional && places[0].empty()) return {};
  if (local) places.push_back(local->setting("submodule." + submodule.name + ".url"));
  const std::string beside_remote =
      local && !local->upstream().empty() ? resolve_submodule(local->upstream(), submodule.address) : "";
  const bool is_clone = local && !local->work_tree.empty();
  places.insert(places.end(),
                {is_clone ? beside_remote : "", resolve_submodule(url, submodule.address), beside_remote});
  Strings distinct;
  for (std::string& place : places) {
    if (!place.empty() && std::find(distinct.begin(), distinct.end(), place) == distinct.end())
      distinct.push_back(std::move(place));
  }
  return distinct;
}

class Checkout {
 public:
  Checkout(GitMirrors& mirrors, const FetchSettings& settings) : mirrors_(mirrors), settings_(settings) {}

  Git write(const std::string& url, const std::string& commit, const std::string& destination, int depth) {
    if (depth > 8) throw BadInput("", "submodules are nested more than 8 deep");
    Git mirror = mirrors_.with_files_of(url, commit);
    const std::optional<LocalRepository> local = local_repository_at(url, settings_);
    // Not `git archive`, which leaves out and rewrites files as .gitattributes says.
    const TemporaryDirectory scratch(mirror.directory() + "/index-");
    const Strings variables = {"GIT_INDEX_FILE=" + scratch.path() + "/index", "GIT_WORK_TREE=" + destination};
    make_directories(destination, 0777);
    mirror.run({"read-tree", "--reset", "-u", commit}, variables);
    const std::string large = mirror.run({"-C", destination, "ls-files", "-z", ":(attr:filter=lfs)"}, variables);
    if (!large.empty()) fetch_large_files({url, local, mirror, destination}, split(large, '\0'), settings_);
    for (const Submodule& submodule : submodules_of(mirror, commit)) {
      const Strings places = places_of(submodule, url, local);
      if (places.empty()) continue;
      const std::string path = destination + "/" + submodule.path;
      if (absolute_path(path) != path)
        throw BadInput("", fmt::format("the submodule {} lies behind a link", submodule.path));
      write(first_place_with(submodule, places, url), submodule.commit, path, depth + 1);
    }
    return mirror;
  }

 private:
  std::string first_place_with(const Submodule& submodule, const Strings& places, const std::string& parent) {
    Strings problems;
    for (const std::string& place : places) {
      check_may_lead_to(parent, place, "the submodule " + submodule.path);
      try {
        mirrors_.resolve(place, submodule.commit);
        return place;
      } catch (const BadInput& error) {
        problems.emplace_back(error.what());
      }
    }
    throw BadInput("", fmt::format("the submodule {} cannot be fetched: {}", submodule.path, join(problems, "; ")));
  }

  GitMirrors& mirrors_;
  const FetchSettings& settings_;
};

}  // namespace

int64_t check_out(GitMirrors& mirrors, const FetchSettings& settings, const std::string& url, const std::string& commit,
                  const std::string& destination) {
  const Git mirror = Checkout(mirrors, settings).write(url, commit, destination, 0);
  return to_integer(trimmed(mirror.run({"log", "--no-walk", "--no-show-signature", "--format=%ct", commit})))
      .value_or(0);
}

}  // namespace grinder
