#pragma once

#include <mutex>
#include <set>
#include <vector>

#include "coordinator/fetch/git_mirrors.hpp"
#include "coordinator/store/blob_store.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

// Turns what a spec names into bytes that the coordinator holds, once, so that every agent and every rerun gets the
// same. Threads may share it.
class Pinner {
 public:
  Pinner(const std::string& data_directory, const BlobStore& blobs, const Strings& allowed_hosts);

  // The spec with each commit, tree and download pinned. What is pinned already stays. `machines` are those that it
  // may run on, for the labels in URLs. It may take minutes. Throws BadInput.
  Spec pin(const Spec& submitted, const std::vector<Machine>& machines);

  // Empty unless it is a bisection of commits.
  std::vector<CommitNote> notes_on_candidates(const Spec& pinned);

  // The spec of a bisection as it is for one candidate on one machine. Candidates are fetched only when first needed.
  Spec pin_candidate(int64_t grind, const Spec& spec, const std::string& value, const Machine& machine);

 private:
  Spec with_commits_listed(const Spec& spec);
  void pin_checkout(Json& fields, const WorkspaceSpec& workspace);
  std::string download(const std::string& url);
  void check_blob(const std::string& hash);

  const BlobStore& blobs_;
  Strings allowed_hosts_;
  GitMirrors mirrors_;
  std::mutex mutex_;
  std::set<std::string> checked_;
  std::mutex candidates_mutex_;
  std::map<std::pair<int64_t, std::string>, Json> candidates_;
};

}  // namespace grinder
