#include "agent/workspace/workspaces.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "agent/process/test_user.hpp"
#include "schema/archive/archive.hpp"
#include "schema/model/placeholders.hpp"

namespace grinder {

Workspaces::Workspaces(std::string directory, const Spec& spec, const Machine& machine, BlobCache& cache,
                       KeptSetups& kept, PinCandidate pin_candidate, AwaitRemovals await_removals)
    : directory_(std::move(directory)),
      spec_(spec),
      machine_(machine),
      cache_(cache),
      kept_(kept),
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
  const auto seen = [this](std::map<std::string, std::string> variables) {
    for (const std::string& name : spec_.run_only) variables.erase(name);
    return variables;
  };
  for (int earlier = 0; earlier < variant; ++earlier) {
    const Variant& other = spec_.variants[earlier];
    const bool same_environment = seen(other.env) == seen(wanted.env) &&
                                  seen(other.parameters) == seen(wanted.parameters) &&
                                  other.clean_env == wanted.clean_env;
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

Workspace Workspaces::prepare(const AssignedRun& run, int slot, const SetupScript& script, const Interrupt& interrupt) {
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
        build(per_value ? pin_candidate_(run.value, interrupt) : spec_, run.variant, path, script, interrupt);
    const std::lock_guard lock(mutex_);
    known_[key] = {workspace.path, workspace.problem, workspace.problem.empty() ? std::nullopt : workspace.setup};
    known_[key]->marker = workspace.marker;
    known_[key]->lease = workspace.lease;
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

void Workspaces::make_and_fill(const Spec& spec, const WorkspaceSpec& wanted, const Workspace& workspace,
                               const Interrupt& interrupt) {
  make_directories(parent_of(workspace.path), 0777);
  open_file(workspace.marker, O_WRONLY | O_CREAT);
  for (bool has_made_room = false; !try_to_fill(spec, wanted, workspace.path, interrupt); has_made_room = true) {
    remove_tree(workspace.path);
    if (has_made_room)
      throw std::runtime_error(machine_.name + " has no space left on its disk for this grind's files");
    // An empty cache is no reason to give up: another thread may have just emptied it.
    cache_.clear();
    await_removals_();
    kept_.trim_to(0);
  }
}

std::string Workspaces::inputs_of(const Spec& spec, const WorkspaceSpec& wanted, const SetupScript& script) const {
  Json downloads = Json::object();
  for (const auto& [name, pattern] : wanted.downloads) {
    const auto pin = spec.pins.find(expand_labels(pattern, machine_));
    downloads.set(name, pin == spec.pins.end() ? "" : pin->second);
  }
  return Json(Json::Array{spec_.setup_family, wanted.blob, downloads, wanted.setup, script.inputs()}).dump();
}

Workspace Workspaces::build(const Spec& spec, int variant, const std::string& own_path, const SetupScript& script,
                            const Interrupt& interrupt) {
  const WorkspaceSpec& wanted = spec.variants[variant].workspace;
  Workspace workspace{wanted.dir.empty() ? own_path : absolute_path(expand_labels(wanted.dir, machine_))};
  if (wanted.has_reusable_setup() && !spec_.setup_family.empty() && kept_.max_bytes() > 0) {
    workspace.lease = kept_.lease(inputs_of(spec, wanted, script), await_removals_);
    workspace.path = workspace.lease->directory() + "/000001";
  }
  if (wanted.dir.empty()) workspace.marker = workspace.path + ".made";
  workspace.is_new = !wanted.setup.empty();
  if (const std::optional<std::string> log = workspace.lease ? workspace.lease->reuse() : std::nullopt) {
    workspace.setup = {"", "[grinder: this workspace was set up earlier, with the output below]\n" + *log};
    return workspace;
  }
  if (wanted.dir.empty()) {
    make_and_fill(spec, wanted, workspace, interrupt);
  } else if (!is_directory(workspace.path)) {
    throw std::runtime_error(fmt::format("{} has no directory {}", machine_.name, workspace.path));
  }
  if (wanted.setup.empty()) return workspace;
  workspace.setup = script.run(workspace.path);
  if (workspace.has_been_cleaned()) throw WorkLost();
  workspace.problem = workspace.setup->problem;
  try {
    if (workspace.lease && workspace.problem.empty()) workspace.lease->keep(workspace.setup->log, interrupt);
  } catch (const std::runtime_error& error) {
    workspace.setup->log += fmt::format("\n[grinder: this set-up is not kept for reruns: {}]\n", error.what());
  }
  return workspace;
}

}  // namespace grinder
