#include "agent/runner/kept_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace grinder {
namespace {

constexpr int64_t max_bytes_per_run = int64_t{4} << 30;

}  // namespace

// A name must not be taken, nor be a folder of another, nor have another as its folder.
std::string KeptFiles::unused_name(std::string wanted, const std::string& path) {
  constexpr size_t longest_name = 1000;
  constexpr size_t longest_stem = 240;
  const auto is_free = [this](const std::string& name) {
    for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
      if (names_.contains(name.substr(0, slash))) return false;
    }
    const auto below = names_.lower_bound(name + "/");
    return !names_.contains(name) && (below == names_.end() || !below->starts_with(name + "/"));
  };
  const std::string stem = base_name(path).substr(0, longest_stem);
  if (wanted.size() > longest_name) wanted = stem;
  while (!is_free(wanted)) wanted = stem + "." + std::to_string(++last_numbers_.try_emplace(stem, 1).first->second);
  return *names_.insert(std::move(wanted)).first;
}

void KeptFiles::add(const FileMatches& matches, const std::string& base, const std::string& prefix) {
  if (unreadable_.empty()) unreadable_ = matches.problem;
  add(matches.paths, base, prefix);
}

void KeptFiles::add(const Strings& paths, const std::string& base, const std::string& prefix) {
  for (const std::string& path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    std::string real;
    try {
      real = absolute_path(path);
      open_file(real, O_RDONLY | O_NONBLOCK);
    } catch (const std::system_error& error) {
      if (unreadable_.empty()) unreadable_ = error.what();
      continue;
    }
    if (!real_paths_.insert(real).second) continue;
    if (entries_.size() == max_kept_files || bytes_ + status.st_size > max_bytes_per_run) {
      overflowed_ = true;
      continue;
    }
    if (secrets_.appear_in_file(path)) {
      withheld_ = true;
      continue;
    }
    const bool inside = path.starts_with(base + "/") && path.find("/../") == std::string::npos;
    const std::string name = unused_name(prefix + (inside ? path.substr(base.size() + 1) : base_name(path)), path);
    bytes_ += status.st_size;
    entries_.push_back({name, real});
    listing_.push_back({printable(name), status.st_size});
  }
}

void KeptFiles::deliver(const AgentContext& agent, GrindContext& grind, const Task& task, const std::string& scratch,
                        const Interrupt& interrupt, RunResult& result) const {
  // The grind that failed has the old build's files already.
  if (task.is_control) return;
  Judgement& judgement = result.judgement;
  const Ticket ticket = task.ticket();
  if (overflowed_) judgement.warnings.emplace_back("some files were not kept: a run keeps up to 1,000 files and 4 GiB");
  if (withheld_) judgement.warnings.emplace_back("some files were not kept, because a secret is in them");
  // The path differs from run to run, so only the reason is given.
  if (!unreadable_.empty())
    judgement.warnings.push_back("some files were not kept, because they could not be read" +
                                 unreadable_.substr(unreadable_.rfind(':')));
  if (entries_.empty() || (!result.profile && grind.refusals.covers(judgement.signature, ticket.run))) return;
  try {
    const Json offer = Json::object({{"grind", ticket.grind},
                                     {"run", ticket.run},
                                     {"signature", judgement.signature},
                                     {"bytes", bytes_},
                                     {"variant", task.run.variant},
                                     {"count", result.profile ? Json(result.profile->totals[0]) : Json()}});
    if (!agent.coordinator.post("/api/v1/agent/files", offer, interrupt)["keep"].flag()) {
      return grind.refusals.remember(judgement.signature, ticket.run);
    }
    pack(entries_, scratch);
    result.files_blob = agent.coordinator.upload_blob(scratch, interrupt);
    result.files = listing_;
  } catch (const std::runtime_error& error) {
    // The failure matters more than its files.
    judgement.warnings.push_back(printable(agent.machine.name + " could not deliver a run's files: " + error.what()));
  }
  unlink(scratch.c_str());
}

}  // namespace grinder
