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
  Spec pin(const Spec& spec, const std::vector<Machine>& machines);

 private:
  void pin_checkout(Json& fields, const WorkspaceSpec& workspace);
  std::string download(const std::string& url);
  void check_blob(const std::string& hash);

  const BlobStore& blobs_;
  Strings allowed_hosts_;
  GitMirrors mirrors_;
  std::mutex mutex_;
  std::set<std::string> checked_;
};

}  // namespace grinder
