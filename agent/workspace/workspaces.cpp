#include "agent/workspace/workspaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "agent/process/test_user.hpp"
#include "schema/archive/archive.hpp"
#include "schema/model/placeholders.hpp"

namespace grinder {

Workspaces::Workspaces(std::string directory, const Spec& spec, const Machine& machine, BlobCache& cache,
                       PinCandidate pin_candidate, AwaitRemovals await_removals)
    : directory_(std::move(directory)),
      spec_(spec),
      machine_(machine),
      cache_(cache),
      pin_candidate_(std::move(pin_candidate)),
      await_removals_(std::move(await_removals)) {}

Workspaces::~Workspaces() {
  const FileRights rights(FileRights::tests);
  remove_tree(directory_);
}

bool Workspaces::needed_by(const Variant& variant) {
  return variant.workspace != WorkspaceSpec();
}

// Set-up sees a variant's environment, so variants that differ in it each get their own build. In an existing
// directory they cannot, and the first one's set-up serves all.
int Workspaces::first_variant_like(int variant) const {
  const Variant& wanted = spec_.variants[variant];
  const bool environment_matters = !wanted.workspace.setup.empty() && wanted.workspace.dir.empty();
  for (int earlier = 0; earlier < variant; ++earlier) {
    const Variant& other = spec_.variants[earlier];
    const bool same_environment =
        other.env == wanted.env && other.parameters == wanted.parameters && other.clean_env == wanted.clean_env;
    if (other.workspace == wanted.workspace && (same_environment || !environment_matters)) return earlier;
  }
  return variant;
}

bool Workspaces::must_be_built_again(const Workspace& workspace) const {
  // The coordinator probes a benched agent every so often, and what failed may have been mended by then.
  constexpr Seconds failure_lifetime = 25;
  if (!workspace.problem.empty())
    return !spec_.builds_each_value() && steady_now() - workspace.built_at > failure_lifetime;
  // With the dot, a directory that a test has locked does not count as one.
  return workspace.has_been_cleaned() || (!workspace.marker.empty() && !is_directory(workspace.path + "/."));
}

Workspace Workspaces::prepare(const AssignedRun& run, int slot, const RunSetup& run_setup, const Interrupt& interrupt) {
  const bool per_value = spec_.builds_each_value();
  const std::tuple key(first_variant_like(run.variant), spec_.variants[run.variant].workspace.shared ? 0 : slot,
                       per_value ? run.value : "");
  std::string path;
  while (path.empty()) {
    std::unique_lock lock(mutex_);
    const auto [entry, is_new] = known_.try_emplace(key);
    if (entry->second && must_be_built_again(*entry->second)) {
      if (!entry->second->marker.empty()) remove_tree(entry->second->path);
      known_.erase(entry);
      continue;
    }
    if (entry->second) return *entry->second;
    // The names have a fixed width, because the length of a path moves instruction counts.
    if (is_new) path = fmt::format("{}/{:06}", directory_, ++built_);
    lock.unlock();
    if (!is_new) interrupt.pause(0.02);
  }
  try {
    Workspace workspace =
        build(per_value ? pin_candidate_(run.value, interrupt) : spec_, run.variant, path, run_setup, interrupt);
    const std::lock_guard lock(mutex_);
    known_[key] = {workspace.path, workspace.problem, workspace.problem.empty() ? std::nullopt : workspace.setup};
    known_[key]->marker = workspace.marker;
    return workspace;
  } catch (...) {
    const std::lock_guard lock(mutex_);
    known_.erase(key);
    remove_tree(path);
    remove_tree(path + ".made");
    throw;
  }
}

void Workspaces::unpack_blob(const std::string& hash, const std::string& path, const Interrupt& interrupt) {
  const Fd archive = cache_.open(hash, interrupt);
  unpack(archive, path, plausible_unpacked_size(size_of(archive)), [&] { return !interrupt.raised(); });
}

void Workspaces::fill(const Spec& spec, const WorkspaceSpec& wanted, const std::string& own_path,
                      const Interrupt& interrupt) {
  make_directories(own_path, 0777);
  if (!wanted.blob.empty()) unpack_blob(wanted.blob, own_path, interrupt);
  for (const auto& [name, pattern] : wanted.downloads) {
    const std::string url = expand_labels(pattern, machine_);
    if (!spec.pins.contains(url))
      throw std::runtime_error(url + " was not fetched, since no agent needed it when the grind began");
    // What the tree has under that name is replaced. It could be a link, and the archive would follow it.
    const std::string path = fmt::format("{}/{}", own_path, name);
    remove_tree(path);
    unpack_blob(spec.pins.at(url), path, interrupt);
  }
}

bool Workspaces::try_to_fill(const Spec& spec, const WorkspaceSpec& wanted, const std::string& own_path,
                             const Interrupt& interrupt) {
  try {
    fill(spec, wanted, own_path, interrupt);
    return true;
  } catch (const std::system_error& error) {
    if (!is_disk_full(error)) throw;
    return false;
  }
}

Workspace Workspaces::build(const Spec& spec, int variant, const std::string& own_path, const RunSetup& run_setup,
                            const Interrupt& interrupt) {
  const WorkspaceSpec& wanted = spec.variants[variant].workspace;
  Workspace workspace{wanted.dir.empty() ? own_path : absolute_path(expand_labels(wanted.dir, machine_))};
  if (wanted.dir.empty()) {
    workspace.marker = own_path + ".made";
    make_directories(directory_, 0777);
    open_file(workspace.marker, O_WRONLY | O_CREAT);
    for (bool has_made_room = false; !try_to_fill(spec, wanted, own_path, interrupt); has_made_room = true) {
      remove_tree(own_path);
      if (has_made_room)
        throw std::runtime_error(machine_.name + " has no space left on its disk for this grind's files");
      // An empty cache is no reason to give up: another thread may have just emptied it.
      cache_.clear();
      await_removals_();
    }
  } else if (!is_directory(workspace.path)) {
    throw std::runtime_error(fmt::format("{} has no directory {}", machine_.name, workspace.path));
  }
  if (wanted.setup.empty()) return workspace;
  workspace.setup = run_setup(workspace.path);
  if (workspace.has_been_cleaned()) throw WorkLost();
  workspace.problem = workspace.setup->problem;
  workspace.ran_setup = true;
  return workspace;
}

}  // namespace grinder
