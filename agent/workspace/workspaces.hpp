#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/workspace/blob_cache.hpp"
#include "agent/workspace/kept_setups.hpp"
#include "schema/model/messages.hpp"
#include "schema/model/spec.hpp"

namespace grinder {

// What became of the run says nothing about the test, so its attempt is lost.
struct WorkLost : std::runtime_error {
  WorkLost() : runtime_error("had its files removed during the run") {}
};

struct SetupResult {
  std::string problem;  // Empty if it worked.
  std::string log;
};

struct SetupScript {
  std::function<SetupResult(const std::string& path)> run;
  // Its environment, as far as that can change what it builds.
  std::function<Json()> inputs;
};

struct Workspace {
  std::string path;
  std::string problem;               // If runs cannot start here.
  std::optional<SetupResult> setup;  // For the one caller that built it, and for all if it failed.
  bool is_new = false;               // That caller ran its set-up, or took over an earlier one.
  Seconds built_at = steady_now();
  // An empty file beside a workspace that the agent has made. Tests leave it alone, and a clean-up job does not.
  std::string marker;
  std::shared_ptr<SetupLease> lease;  // If it outlasts the grind.

  bool has_been_cleaned() const { return !marker.empty() && !path_exists(marker); }
};

// The directories that one grind's runs start in. Each is built once, by the first slot that needs it, at the path
// where it stays. When the grind ends they go, or are put back as their set-up left them, so that a rerun never
// starts from what earlier runs left behind.
class Workspaces {
 public:
  // The spec as it is for one candidate of a bisection.
  using PinCandidate = std::function<Spec(const std::string& value, const Interrupt& interrupt)>;

  // Returns once the workspaces of the grinds that have ended are gone.
  using AwaitRemovals = std::function<void()>;

  Workspaces(std::string directory, const Spec& spec, const Machine& machine, BlobCache& cache, KeptSetups& kept,
             PinCandidate pin_candidate, AwaitRemovals await_removals);
  Workspaces(const Workspaces&) = delete;
  Workspaces& operator=(const Workspaces&) = delete;
  ~Workspaces();

  // False if the variant's runs start in an empty directory.
  static bool needed_by(const Variant& variant);

  // Threads may call it at once. Throws if the content cannot be fetched, and the next call then tries again.
  Workspace prepare(const AssignedRun& run, int slot, const SetupScript& script, const Interrupt& interrupt);

 private:
  int first_variant_like(int variant) const;
  bool must_be_built_again(const Workspace& workspace) const;
  void fill(const Spec& spec, const WorkspaceSpec& wanted, const std::string& own_path, const Interrupt& interrupt);
  // False if the disk is full.
  bool try_to_fill(const Spec& spec, const WorkspaceSpec& wanted, const std::string& own_path,
                   const Interrupt& interrupt);
  void make_and_fill(const Spec& spec, const WorkspaceSpec& wanted, const Workspace& workspace,
                     const Interrupt& interrupt);
  std::string inputs_of(const Spec& spec, const WorkspaceSpec& wanted, const SetupScript& script) const;
  Workspace build(const Spec& spec, int variant, const std::string& own_path, const SetupScript& script,
                  const Interrupt& interrupt);
  void unpack_blob(const std::string& hash, const std::string& path, const Interrupt& interrupt);

  std::string directory_;
  const Spec& spec_;
  const Machine& machine_;
  BlobCache& cache_;
  KeptSetups& kept_;
  PinCandidate pin_candidate_;
  AwaitRemovals await_removals_;
  std::mutex mutex_;
  int built_ = 0;
  // By variant, slot and candidate; empty while being built.
  std::map<std::tuple<int, int, std::string>, std::optional<Workspace>> known_;
};

}  // namespace grinder
