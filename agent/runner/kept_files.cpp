#include "agent/runner/kept_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace grinder {
namespace {

constexpr int64_t max_bytes_per_run = int64_t{4} << 30;

}  // namespace

void KeptFiles::add(const Strings& paths, const std::string& base, const std::string& prefix) {
  for (const std::string& path : paths) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
        !Fd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)))
      continue;
    const std::string real = absolute_path(path);
    const bool inside = path.starts_with(base + "/") && path.find("/../") == std::string::npos;
    if (!taken_.insert(real).second) continue;
    std::string name = prefix + (inside ? path.substr(base.size() + 1) : base_name(path));
    while (!taken_.insert(name).second) name += "_";
    if (entries_.size() == max_kept_files || bytes_ + status.st_size > max_bytes_per_run) {
      overflowed_ = true;
      continue;
    }
    if (secrets_.appear_in_file(path)) {
      withheld_ = true;
      continue;
    }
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
