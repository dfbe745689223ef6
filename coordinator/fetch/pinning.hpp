#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "coordinator/fetch/git_mirrors.hpp"
#include "coordinator/fetch/source_pins.hpp"
#include "coordinator/store/blob_store.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

// Where the pinned spec of one candidate is kept. `load` gives null if there is none.
struct CandidateStore {
  std::function<Json()> load;
  std::function<void(const Json&)> save;
};

// Turns what a spec names into bytes that the coordinator holds, once, so that every agent and every rerun gets the
// same. Threads may share it.
class Pinner {
 public:
  Pinner(const std::string& data_directory, const BlobStore& blobs, FetchSettings settings);

  // Cuts short whatever is being fetched, and all that comes after.
  void stop() { stopping_.request_stop(); }
  bool has_stopped() const { return stopping_.stop_requested(); }

  GitMirrors& mirrors() { return mirrors_; }

  // The spec with each commit, tree and download pinned. What is pinned already stays. `machines` are those that it
  // may run on, for the labels in URLs. It may take minutes. Throws BadInput.
  Spec pin(const Spec& submitted, const std::vector<Machine>& machines);

  // The same for what each variant's set-up will fetch by itself.
  Spec pin_sources(const Spec& spec, const std::vector<std::vector<Source>>& by_variant) const {
    return parse_spec(with_sources_pinned(spec, by_variant, settings_));
  }

  // Empty unless it is a bisection of commits.
  std::vector<CommitNote> notes_on_candidates(const Spec& pinned);

  // The spec of a bisection as it is for one candidate on one machine. Candidates are fetched only when first needed.
  Spec pin_candidate(int64_t grind, const Spec& spec, const std::string& value, const Machine& machine,
                     const CandidateStore& store);

 private:
  Spec with_commits_listed(const Spec& spec);
  void pin_checkout(Json& fields, const WorkspaceSpec& workspace);
  std::string download(const std::string& url);
  void check_blob(const std::string& hash);

  const BlobStore& blobs_;
  std::stop_source stopping_;
  FetchSettings settings_;
  GitMirrors mirrors_;
  std::mutex mutex_;
  std::set<std::string> checked_;
  Turns candidates_;
};

}  // namespace grinder
