#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/workspace/blob_cache.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

struct SetupResult {
  std::string problem;  // Empty if it worked.
  std::string log;
};

struct Workspace {
  std::string path;
  std::string problem;               // If runs cannot start here.
  std::optional<SetupResult> setup;  // For the one caller that ran it, and for all if it failed.
  bool ran_setup = false;
};

// The directories that one grind's runs start in. Each is built once, by the first slot that needs it, at the path
// where it stays. They go with the grind, so that a rerun never starts from what earlier runs left behind.
class Workspaces {
 public:
  using RunSetup = std::function<SetupResult(const std::string& path)>;

  Workspaces(std::string directory, const Spec& spec, const Machine& machine, BlobCache& cache);
  Workspaces(const Workspaces&) = delete;
  Workspaces& operator=(const Workspaces&) = delete;
  ~Workspaces() { remove_tree(directory_); }

  // False if the variant's runs start in an empty directory.
  static bool needed_by(const Variant& variant);

  // Threads may call it at once. Throws if the content cannot be fetched, and the next call then tries again.
  Workspace prepare(int variant, int slot, const RunSetup& run_setup, const Interrupt& interrupt);

 private:
  int first_variant_like(int variant) const;
  Workspace build(const WorkspaceSpec& wanted, const std::string& own_path, const RunSetup& run_setup,
                  const Interrupt& interrupt);
  void unpack_blob(const std::string& hash, const std::string& path, const Interrupt& interrupt);

  std::string directory_;
  const Spec& spec_;
  const Machine& machine_;
  BlobCache& cache_;
  std::mutex mutex_;
  std::map<std::pair<int, int>, std::optional<Workspace>> known_;  // By variant and slot; empty while being built.
};

}  // namespace grinder
