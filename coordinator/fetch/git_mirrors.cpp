#include "coordinator/fetch/git_mirrors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <optional>

#include "coordinator/fetch/host_policy.hpp"
#include "coordinator/io/subprocess.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

std::string git(const std::string& mirror, const Strings& arguments, const std::string& index = "") {
  // A redirect could lead to a host that is not allowed, and nobody is there to type a password.
  Subprocess process{
      {"git", "--git-dir=" + mirror, "-c", "http.followRedirects=false", "-c", "http.lowSpeedLimit=1", "-c",
       "http.lowSpeedTime=60", "-c", "gc.auto=0", "-c", "core.autocrlf=false"},
      {"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_TERMINAL_PROMPT=0", "GIT_INDEX_FILE=" + index}};
  process.arguments.insert(process.arguments.end(), arguments.begin(), arguments.end());
  const Fd output(memfd_create("output", MFD_CLOEXEC));
  const Fd errors(memfd_create("errors", MFD_CLOEXEC));
  process.output = output.get();
  process.errors = errors.get();
  if (wait_for(start(process)) != 0) throw BadInput("", "git: " + std::string(trimmed(read_at(errors, 0, 1000))));
  return read_at(output, 0, SIZE_MAX);
}

std::optional<std::string> try_git(const std::string& mirror, const Strings& arguments) {
  try {
    return std::string(trimmed(git(mirror, arguments)));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

std::optional<std::string> find_commit(const std::string& mirror, const std::string& ref) {
  return try_git(mirror, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
}

// From path to address, as .gitmodules has them at that commit.
std::map<std::string, std::string> submodule_addresses(const std::string& mirror, const std::string& commit) {
  const std::string listing =
      try_git(mirror, {"config", "--null", "--list", "--blob", commit + ":.gitmodules"}).value_or("");
  std::map<std::string, std::string> settings;
  for (const std::string_view entry : split(listing, '\0')) {
    if (const size_t end = entry.find('\n'); end != std::string_view::npos)
      settings.emplace(entry.substr(0, end), entry.substr(end + 1));
  }
  std::map<std::string, std::string> addresses;
  for (const auto& [key, path] : settings) {
    if (!key.ends_with(".path")) continue;
    const auto address = settings.find(key.substr(0, key.size() - 4) + "url");
    if (address != settings.end()) addresses[path] = address->second;
  }
  return addresses;
}

}  // namespace

std::string GitMirrors::mirror_of(const std::string& url) const {
  return directory_ + "/" + sha256_hex(url).substr(0, 32) + ".git";
}

// `commit` is one that is needed even if no branch or tag leads to it.
void GitMirrors::update(const std::string& url, const std::string& commit) {
  check_allowed(url, allowed_hosts_);
  std::unique_lock all(mutex_);
  std::mutex& own = updating_[url];
  all.unlock();
  const std::lock_guard lock(own);

  const std::string mirror = mirror_of(url);
  if (!path_exists(mirror + "/HEAD")) {
    make_directories(mirror);
    git(mirror, {"init", "--bare", "--quiet"});
  }
  git(mirror, {"fetch", "--quiet", "--prune", "--update-shallow", "--", url, "+refs/heads/*:refs/heads/*",
               "+refs/tags/*:refs/tags/*"});
  if (try_git(mirror, {"fetch", "--quiet", "--update-shallow", "--", url, "+HEAD:refs/default"}))
    git(mirror, {"symbolic-ref", "HEAD", "refs/default"});
  const bool is_other_ref = commit.starts_with("refs/") && commit.find_first_of(":*^~") == std::string::npos;
  if (is_other_ref) try_git(mirror, {"fetch", "--quiet", "--", url, "+" + commit + ":" + commit});
  if (commit.size() == 40 && !find_commit(mirror, commit)) try_git(mirror, {"fetch", "--quiet", "--", url, commit});
}

std::string GitMirrors::resolve(const std::string& url, const std::string& ref) {
  check_allowed(url, allowed_hosts_);
  if (find_commit(mirror_of(url), ref) == ref) return ref;
  update(url, ref);
  if (auto commit = find_commit(mirror_of(url), ref)) return *commit;
  throw BadInput("", fmt::format("{} has no commit \"{}\"", url, ref));
}

Strings GitMirrors::commits_between(const std::string& url, const std::string& older, const std::string& newer) {
  if (older == newer || !try_git(mirror_of(url), {"merge-base", "--is-ancestor", older, newer})) return {};
  const std::string listing = git(mirror_of(url), {"rev-list", "--first-parent", "--reverse", older + ".." + newer});
  const auto commits = split(trimmed(listing), '\n');
  return {commits.begin(), commits.end()};
}

std::vector<CommitNote> GitMirrors::notes_on(const std::string& url, const Strings& commits) {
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
    const std::string listing = git(mirror_of(url), arguments);
    const auto parts = split(listing, '\0');
    for (size_t at = 0; at + 3 < parts.size(); at += 4)
      notes.push_back({std::string(trimmed(parts[at])), short_line(parts[at + 1]), short_line(parts[at + 2]),
                       short_line(parts[at + 3])});
  }
  return notes;
}

int64_t GitMirrors::check_out(const std::string& url, const std::string& commit, const std::string& destination,
                              int depth) {
  if (depth > 8) throw BadInput("", "submodules are nested more than 8 deep");
  check_allowed(url, allowed_hosts_);
  const std::string mirror = mirror_of(url);
  if (!find_commit(mirror, commit)) resolve(url, commit);
  // Not `git archive`, which leaves out and rewrites files as .gitattributes says.
  const TemporaryDirectory scratch(mirror + "/index-");
  make_directories(destination, 0777);
  git(mirror, {"--work-tree=" + destination, "read-tree", "--reset", "-u", commit}, scratch.path() + "/index");
  check_out_submodules(url, commit, destination, depth);
  return to_integer(trimmed(git(mirror, {"show", "--no-patch", "--no-show-signature", "--format=%ct", commit})))
      .value_or(0);
}

void GitMirrors::check_out_submodules(const std::string& url, const std::string& commit, const std::string& destination,
                                      int depth) {
  const auto addresses = submodule_addresses(mirror_of(url), commit);
  if (addresses.empty()) return;
  const std::string tree = git(mirror_of(url), {"ls-tree", "-r", "-z", commit});
  constexpr std::string_view submodule = "160000 commit ";
  for (const std::string_view entry : split(tree, '\0')) {
    if (!entry.starts_with(submodule)) continue;
    const size_t tab = entry.find('\t');
    const std::string path(entry.substr(tab + 1));
    if (!addresses.contains(path)) continue;
    const std::string address = resolve_submodule(url, addresses.at(path));
    if (host_of_source(address) == "localhost" && host_of_source(url) != "localhost") {
      throw BadInput("", fmt::format("the submodule {} of a remote repository points at this machine", path));
    }
    const std::string place = fmt::format("{}/{}", destination, path);
    if (absolute_path(place) != place) throw BadInput("", fmt::format("the submodule {} lies behind a link", path));
    check_out(address, std::string(entry.substr(submodule.size(), tab - submodule.size())), place, depth + 1);
  }
}

}  // namespace grinder
