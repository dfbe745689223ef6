#include "coordinator/fetch/git_mirrors.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include "coordinator/fetch/host_policy.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

// False if the repository has no such thing.
bool try_fetch(const Git& mirror, const std::string& url, const std::string& refspec) {
  try {
    mirror.fetch(url, {refspec});
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

// `commit` is one that is needed even if no branch or tag leads to it.
void fetch_refs(const Git& mirror, const std::string& url, const std::string& commit) {
  mirror.fetch(url, {"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+refs/remotes/*:refs/remotes/*"});
  if (try_fetch(mirror, url, "+HEAD:refs/default")) mirror.run({"symbolic-ref", "HEAD", "refs/default"});
  const bool is_other_ref = commit.starts_with("refs/") && commit.find_first_of(":*^~") == std::string::npos;
  if (is_other_ref) try_fetch(mirror, url, "+" + commit + ":" + commit);
  if (commit.size() == 40 && !mirror.find_commit(commit)) try_fetch(mirror, url, commit);
}

// Their hashes, one on each line.
std::string objects_missing_from(const Git& mirror, const std::string& commit) {
  const std::string listing = mirror.run({"rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", commit});
  std::string hashes;
  for (const std::string_view line : split(listing, '\n')) {
    if (line.starts_with('?')) hashes.append(line.substr(1)).push_back('\n');
  }
  return hashes;
}

}  // namespace

Git GitMirrors::mirror_of(const std::string& url) const {
  return {directory_ + "/" + sha256_hex(url).substr(0, 32) + ".git", settings_};
}

// A partial clone cannot be fetched from, since it would first have to complete itself. So the mirror reads its objects
// where they lie, and gets a copy of its refs.
void GitMirrors::borrow_from(const LocalRepository& partial, const Git& mirror) const {
  const Git source(partial.git_directory, settings_);
  std::string refs = source.run({"for-each-ref", "--format=%(objectname) %(refname)"});
  if (const auto head = source.find_commit("HEAD")) refs += *head + " refs/default\n";
  const std::string& directory = mirror.directory();
  replace_file(directory + "/objects/info/alternates", partial.common_directory + "/objects\n");
  for (const std::string& name : list_directory(directory + "/refs")) remove_tree(join({directory, "refs", name}, "/"));
  replace_file(directory + "/packed-refs", refs);
  replace_file(directory + "/HEAD", "ref: refs/default\n");
  const std::string shallow = partial.common_directory + "/shallow";
  path_exists(shallow) ? replace_file(directory + "/shallow", read_file(shallow))
                       : void(remove_tree(directory + "/shallow"));
}

void GitMirrors::update(const std::string& url, const std::string& commit) {
  const Git mirror = mirror_of(url);
  const std::optional<LocalRepository> local = local_repository_at(url, settings_);
  const bool is_partial = local && !local->promisor().empty();
  updating_.take(url, [&] {
    // The partial clone that it borrowed from has been replaced.
    if (!is_partial && path_exists(mirror.directory() + "/objects/info/alternates")) remove_tree(mirror.directory());
    if (!path_exists(mirror.directory() + "/HEAD")) {
      make_directories(mirror.directory());
      mirror.run({"init", "--bare", "--quiet"});
    }
    is_partial ? borrow_from(*local, mirror) : fetch_refs(mirror, url, commit);
  });
}

std::string GitMirrors::resolve(const std::string& url, const std::string& ref) {
  check_allowed(url, settings_.hosts);
  const Git mirror = mirror_of(url);
  if (mirror.find_commit(ref) == ref) return ref;
  update(url, ref);
  if (auto commit = mirror.find_commit(ref)) return *commit;
  // In a clone of this repository, its branches would have such names.
  constexpr std::string_view origin = "origin/";
  const std::optional<LocalRepository> local = local_repository_at(url, settings_);
  if (ref.starts_with(origin) && (!local || local->work_tree.empty())) {
    if (auto commit = mirror.find_commit(ref.substr(origin.size()))) return *commit;
  }
  throw NoSuchCommit("", fmt::format("{} has no commit \"{}\"", url, ref));
}

Strings GitMirrors::commits_between(const std::string& url, const std::string& older, const std::string& newer) const {
  const Git mirror = mirror_of(url);
  if (older == newer || !mirror.try_run({"merge-base", "--is-ancestor", older, newer})) return {};
  const std::string listing = mirror.run({"rev-list", "--first-parent", "--reverse", older + ".." + newer});
  const auto commits = split(trimmed(listing), '\n');
  return {commits.begin(), commits.end()};
}

std::optional<std::string> GitMirrors::common_ancestor(const std::string& url, const std::string& one,
                                                       const std::string& other) const {
  return mirror_of(url).try_run({"merge-base", one, other});
}

bool GitMirrors::is_on_any(const std::string& url, const std::string& commit, const std::string& ref,
                           const Strings& patterns) {
  const Git mirror = mirror_of(url);
  if (mirror.try_run({"merge-base", "--is-ancestor", commit, resolve(url, ref)})) return true;
  for (const std::string& pattern : patterns) {
    bool is_fetched = false;
    updating_.take(url, [&] { is_fetched = try_fetch(mirror, url, fmt::format("+{0}:{0}", pattern)); });
    const std::string refs =
        is_fetched ? mirror.run({"for-each-ref", "--format=%(refname)", "--contains", commit}) : "";
    for (const std::string_view name : split(refs, '\n')) {
      if (fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0) return true;
    }
  }
  return false;
}

std::vector<CommitNote> GitMirrors::notes_on(const std::string& url, const Strings& commits) const {
  constexpr size_t most_at_once = 1000;
  const auto short_line = [](std::string_view text) { return shortened(printable(text), 200); };
  std::vector<CommitNote> notes;
  for (size_t start = 0; start < commits.size(); start += most_at_once) {
    Strings arguments = {"log",
                         "--no-walk=unsorted",
                         "--ignore-missing",
                         "--no-show-signature",
                         "--encoding=UTF-8",
                         "--format=%H%x00%s%x00%an%x00%as%x00",
                         "--end-of-options"};
    for (size_t index = start; index < std::min(start + most_at_once, commits.size()); ++index)
      arguments.push_back(commits[index]);
    const std::string listing = mirror_of(url).run(arguments);
    const auto parts = split(listing, '\0');
    for (size_t at = 0; at + 3 < parts.size(); at += 4)
      notes.push_back({std::string(trimmed(parts[at])), short_line(parts[at + 1]), short_line(parts[at + 2]),
                       short_line(parts[at + 3])});
  }
  return notes;
}

Git GitMirrors::with_files_of(const std::string& url, const std::string& commit) {
  resolve(url, commit);
  Git mirror = mirror_of(url);
  const std::optional<LocalRepository> local = local_repository_at(url, settings_);
  if (!local || local->promisor().empty()) return mirror;
  // A missing tree hides the files that are missing from it, so this may take a second round.
  for (std::string before, missing; !(missing = objects_missing_from(mirror, commit)).empty(); before = missing) {
    try {
      if (missing == before) throw BadInput("", "it did not send them");
      updating_.take(url, [&] { mirror.fetch_objects(local->promisor(), missing); });
    } catch (const BadInput& error) {
      throw BadInput(
          "", fmt::format("{} is a partial clone that lacks files of commit {}, and its remote cannot give them: {}",
                          url, commit.substr(0, 12), error.what()));
    }
  }
  return mirror;
}

}  // namespace grinder
