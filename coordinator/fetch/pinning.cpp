#include "coordinator/fetch/pinning.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "coordinator/fetch/checkout.hpp"
#include "coordinator/fetch/downloader.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/placeholders.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

void blaming(const std::string& field, const std::function<void()>& action, const std::string& field_of_ref = "") {
  try {
    action();
  } catch (const NoSuchCommit& error) {
    throw BadInput(field_of_ref.empty() ? field : field_of_ref, error.what());
  } catch (const BadInput& error) {
    throw BadInput(field, error.what());
  } catch (const Unreachable& error) {
    throw BadInput(field, error.what());
  }
}

std::set<std::string> urls_for(const std::string& pattern, const std::vector<Machine>& machines) {
  if (pattern.find("{{label:") == std::string::npos) return {pattern};
  std::set<std::string> urls;
  for (const Machine& machine : machines) {
    try {
      urls.insert(expand_labels(pattern, machine));
    } catch (const BadInput&) {
      // That agent will say so, in the grind's warnings.
    }
  }
  if (urls.empty()) throw BadInput("", "no matching agent has the labels that " + pattern + " needs");
  return urls;
}

Json fields_for_candidate(const Spec& spec, const std::string& value) {
  const auto filled = [&](const std::string& text) {
    return expand(text, [&](std::string_view name) { return name == "value" ? std::optional(value) : std::nullopt; });
  };
  const WorkspaceSpec& workspace = spec.variants[0].workspace;
  Json given = spec.search.over_commits ? with_changes(spec.given, Json::object({{"commit", value}})) : spec.given;
  given.erase("search");
  if (!workspace.dir.empty()) given.set("dir", filled(workspace.dir));
  std::map<std::string, std::string> downloads = workspace.downloads;
  for (auto& [name, url] : downloads) url = filled(url);
  return given.set("downloads", downloads);
}

}  // namespace

Pinner::Pinner(const std::string& data_directory, const BlobStore& blobs, FetchSettings settings)
    : blobs_(blobs), settings_(std::move(settings)), mirrors_(data_directory + "/git", settings_) {
  settings_.stop = stopping_.get_token();
}

void Pinner::check_blob(const std::string& hash) {
  if (!blobs_.claim(hash))
    throw BadInput("", "the coordinator does not have sha256:" + hash + ", or it has expired; upload it first");
  std::unique_lock lock(mutex_);
  if (checked_.contains(hash)) return;
  lock.unlock();
  const Fd archive = open_file(blobs_.path_of(hash), O_RDONLY);
  check_archive(archive, plausible_unpacked_size(size_of(archive)));
  lock.lock();
  checked_.insert(hash);
}

std::string Pinner::download(const std::string& url) {
  const TemporaryDirectory scratch(blobs_.scratch_prefix());
  const std::string path = scratch.path() + "/download";
  Downloader(settings_).save(url, path, max_upload_bytes);
  const Fd archive = open_file(path, O_RDONLY);
  check_archive(archive, plausible_unpacked_size(size_of(archive)));
  std::string hash = sha256_of_file(path);
  blobs_.adopt(path, hash);
  const std::lock_guard lock(mutex_);
  checked_.insert(hash);
  return hash;
}

void Pinner::pin_checkout(Json& fields, const WorkspaceSpec& workspace) {
  if (workspace.git.empty() || !workspace.blob.empty()) return;
  const std::string ref = !workspace.commit.empty() ? workspace.commit : workspace.ref.empty() ? "HEAD" : workspace.ref;
  const std::string commit = mirrors_.resolve(workspace.git, ref);
  const TemporaryDirectory scratch(blobs_.scratch_prefix());
  const int64_t time = check_out(mirrors_, settings_, workspace.git, commit, scratch.path() + "/tree");
  const std::string archive = scratch.path() + "/tree.tar.zst";
  pack(entries_under(scratch.path() + "/tree"), archive, time);
  const std::string hash = sha256_of_file(archive);
  blobs_.adopt(archive, hash);
  fields.set("commit", commit).set("tree", std::string(blob_prefix) + hash);
}

Spec Pinner::with_commits_listed(const Spec& spec) {
  const Search& asked = spec.search;
  if (!asked.over_commits || !asked.base.empty()) return spec;
  const std::string& url = spec.variants[0].workspace.git;
  std::string good;
  std::string bad;
  blaming("git", [&] { good = mirrors_.resolve(url, asked.good); }, "good");
  blaming("git", [&] { bad = mirrors_.resolve(url, asked.bad); }, "bad");
  const std::string& older = asked.finds_fix ? bad : good;
  Json search = spec.given["search"];
  // A search of the first release has listed its commits, but not its base. Its ref may have moved into the list since.
  if (!asked.values.empty()) {
    if (std::count(asked.values.begin(), asked.values.end(), older) > 0) return spec;
    return parse_spec(with_changes(spec.given, Json::object({{"search", search.set("base", older)}})));
  }
  const Strings commits = mirrors_.commits_between(url, older, asked.finds_fix ? good : bad);
  if (commits.empty()) {
    throw BadInput("good", asked.finds_fix ? "with --find fix, the bad commit must be an ancestor of the good one"
                                           : "the good commit must be an ancestor of the bad one. To learn which "
                                             "commit fixed a failure, add --find fix");
  }
  search.set("values", commits).set("base", older);
  return parse_spec(with_changes(spec.given, Json::object({{"search", search}, {"commit", bad}})));
}

std::vector<CommitNote> Pinner::notes_on_candidates(const Spec& pinned) {
  if (!pinned.search.over_commits) return {};
  Strings commits = pinned.search.values;
  if (!pinned.search.base.empty()) commits.push_back(pinned.search.base);
  return mirrors_.notes_on(pinned.variants[0].workspace.git, commits);
}

Spec Pinner::pin_candidate(int64_t grind, const Spec& spec, const std::string& value, const Machine& machine,
                           const CandidateStore& store) {
  Spec pinned;
  candidates_.take(fmt::format("{} {}", grind, value), [&] {
    const Json known = store.load();
    const std::set<std::string> hashes = blobs_named_in(known);
    // Once the grind has expired, they are fetched again.
    const bool is_whole =
        !known.is_null() &&
        std::all_of(hashes.begin(), hashes.end(), [this](const std::string& hash) { return blobs_.claim(hash); });
    pinned = pin(parse_spec(is_whole ? known : fields_for_candidate(spec, value)), {machine});
    if (pinned.given != known) store.save(pinned.given);
  });
  return pinned;
}

Spec Pinner::pin(const Spec& submitted, const std::vector<Machine>& machines) {
  const Spec spec = with_commits_listed(submitted);
  Json given = spec.given;
  blaming("git", [&] { pin_checkout(given, spec.variants[0].workspace); });
  // Now the variants that inherit the checkout see its pins, and only those with their own are left.
  const Spec partly = parse_spec(given);
  Json::Array variants = given["variants"].items();
  for (size_t index = 0; index < variants.size(); ++index) {
    blaming(fmt::format("variants[{}].git", index),
            [&] { pin_checkout(variants[index], partly.variants[index + 1].workspace); });
  }
  if (!variants.empty()) given.set("variants", variants);

  std::map<std::string, std::string> pins;
  for (const Variant& variant : spec.variants) {
    for (const auto& download_of : variant.workspace.downloads) {
      blaming("downloads." + download_of.first, [&] {
        for (const std::string& url : urls_for(download_of.second, machines)) {
          if (pins.contains(url) || url.find("{{value}}") != std::string::npos) continue;
          const std::string hash = spec.pins.contains(url) ? spec.pins.at(url) : download(url);
          check_blob(hash);
          pins[url] = std::string(blob_prefix) + hash;
        }
      });
    }
  }
  // A rerun on fewer machines keeps the others' pins, for the rerun after it.
  if (!pins.empty()) given = with_changes(given, Json::object({{"pins", pins}}));

  Spec pinned = parse_spec(given);
  for (const Variant& variant : pinned.variants) {
    const WorkspaceSpec& workspace = variant.workspace;
    if (!workspace.blob.empty()) blaming(workspace.git.empty() ? "ship" : "git", [&] { check_blob(workspace.blob); });
  }
  for (const std::string& hash : blobs_named_in(given["control"])) {
    if (!blobs_.claim(hash))
      throw BadInput("", "the old build's files have expired, so it cannot be the control; add --no-control");
  }
  return pinned;
}

}  // namespace grinder
