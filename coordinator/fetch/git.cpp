#include "coordinator/fetch/git.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/fetch/host_policy.hpp"
#include "coordinator/io/command.hpp"
#include "coordinator/io/http_client.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

// Without its progress meters.
std::string complaint_in(std::string errors) {
  std::replace(errors.begin(), errors.end(), '\r', '\n');
  Strings lines;
  for (const std::string_view line : split(errors, '\n')) {
    const bool is_progress =
        line.find("% (") != std::string_view::npos || line.find(" objects: ") != std::string_view::npos;
    if (!is_progress && !trimmed(line).empty()) lines.emplace_back(trimmed(line));
  }
  return lines.empty() ? "git failed without saying why" : shortened(join(lines, " "), 1000);
}

bool wants_password(std::string_view complaint) {
  return complaint.find("could not read Username") != std::string_view::npos ||
         complaint.find("Authentication failed") != std::string_view::npos;
}

}  // namespace

std::string Git::call(const Strings& arguments, Strings variables, std::string_view input,
                      std::optional<Seconds> patience) const {
  Strings words = {"git", "--git-dir=" + directory_};
  // A redirect could lead to a host that is not allowed. So could git-lfs, where it is installed.
  for (const char* setting :
       {"http.followRedirects=false", "gc.auto=0", "maintenance.auto=false", "core.autocrlf=false",
        "filter.lfs.smudge=", "filter.lfs.process=", "filter.lfs.required=false"})
    words.insert(words.end(), {"-c", setting});
  words.insert(words.end(), arguments.begin(), arguments.end());
  // These hold unless they are given. Nobody is there to type a password.
  for (const char* variable :
       {"GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_INDEX_FILE=", "LC_ALL=C"}) {
    const std::string name = std::string(split(variable, '=')[0]) + "=";
    if (std::none_of(variables.begin(), variables.end(),
                     [&](const std::string& given) { return given.starts_with(name); }))
      variables.emplace_back(variable);
  }
  try {
    CommandEnd end = run_command({words, variables, input, longest_fetch, patience, settings_.stop});
    if (end.code != 0) throw BadInput("", complaint_in(std::move(end.errors)));
    return std::move(end.output);
  } catch (const CutShort& error) {
    throw Unreachable(error.what());
  }
}

std::string Git::run(const Strings& arguments, const Strings& variables) const {
  return call(arguments, variables, "", std::nullopt);
}

std::optional<std::string> Git::try_run(const Strings& arguments) const {
  try {
    return std::string(trimmed(run(arguments)));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

// With --progress, git prints something for as long as anything is happening.
std::string Git::call_remote(const std::string& url, const Strings& arguments, std::string_view input) const {
  check_allowed(url, settings_.hosts);
  Strings variables = {"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"};
  // In the environment, since anyone can read a command line.
  if (const auto header = authorization_for(url, settings_.credentials)) {
    const int64_t inherited = to_integer(from_environment("GIT_CONFIG_COUNT")).value_or(0);
    variables.insert(variables.end(), {fmt::format("GIT_CONFIG_COUNT={}", inherited + 1),
                                       fmt::format("GIT_CONFIG_KEY_{}=http.extraHeader", inherited),
                                       fmt::format("GIT_CONFIG_VALUE_{}={}", inherited, *header)});
  }
  // A repository on this machine's disk is no server, and a large one may be silent for long.
  const bool is_on_disk = url.starts_with('/') || url.starts_with("file://");
  try {
    return call(arguments, variables, input, is_on_disk ? std::nullopt : std::optional(settings_.patience));
  } catch (const BadInput& error) {
    if (!wants_password(error.what())) throw;
    throw BadInput("", error.what() + advice_on_refusal(url, settings_.credentials));
  }
}

// Small packs would otherwise be unpacked, which shows no progress.
void Git::fetch(const std::string& url, const Strings& refspecs) const {
  Strings arguments = {"-c",
                       "fetch.unpackLimit=1",
                       "fetch",
                       "--progress",
                       "--prune",
                       "--update-shallow",
                       "--no-recurse-submodules",
                       "--",
                       url};
  arguments.insert(arguments.end(), refspecs.begin(), refspecs.end());
  call_remote(url, arguments, "");
}

void Git::fetch_objects(const std::string& url, std::string_view hashes) const {
  call_remote(url,
              {"-c", "remote.upstream.url=" + url, "-c", "remote.upstream.promisor=true", "-c",
               "fetch.negotiationAlgorithm=noop", "fetch", "--progress", "--no-tags", "--no-write-fetch-head",
               "--no-recurse-submodules", "--filter=blob:none", "--stdin", "upstream"},
              hashes);
}

std::optional<std::string> Git::remote_commit(const std::string& url, const std::string& ref) const {
  const Strings names =
      ref == "HEAD" ? Strings{ref} : Strings{"refs/heads/" + ref, "refs/tags/" + ref + "^{}", "refs/tags/" + ref};
  Strings arguments = {"ls-remote", "--", url};
  arguments.insert(arguments.end(), names.begin(), names.end());
  const std::string listing = call_remote(url, arguments, "");
  // git also lists the refs that merely end in these names.
  for (const std::string& name : names) {
    for (const std::string_view line : split(listing, '\n')) {
      if (const auto parts = split(line, '\t'); parts.size() == 2 && parts[1] == name) return std::string(parts[0]);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Git::find_commit(const std::string& ref) const {
  return try_run({"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
}

Git::Config Git::config(const Strings& source) const {
  Strings arguments = {"config", "--null", "--list"};
  arguments.insert(arguments.end(), source.begin(), source.end());
  const std::string listing = run(arguments);
  Config settings;
  for (const std::string_view entry : split(listing, '\0')) {
    if (const size_t end = entry.find('\n'); end != std::string_view::npos)
      settings[std::string(entry.substr(0, end))] = entry.substr(end + 1);
  }
  return settings;
}

}  // namespace grinder
