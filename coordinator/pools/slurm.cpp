#include "coordinator/pools/slurm.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "coordinator/pools/command.hpp"

namespace grinder {
namespace {

// A failed agent's last words go into the job's comment, because the nodes may share no file system with the
// coordinator. The trap keeps the shell alive through scancel, to clean up.
std::string job_script(const PoolConfig& pool) {
  return fmt::format(R"sh(leave() {{
  [ "$1" = 0 ] || scontrol update JobId="$SLURM_JOB_ID" Comment="exit $1: $2"
  exit "$1"
}}
trap : TERM
work=$(mktemp -d {}/grinder-agent.XXXXXXXX 2>&1) || leave 1 "$work"
{} --name="$SLURMD_NODENAME" --work="$work/work" 2>"$work/log"
code=$?
cat "$work/log" >&2
words=$(grep . "$work/log" | tail -n 2 | tr '\n' ' ' | cut -c 1-400)
chmod -R u+rwX "$work"
rm -rf "$work"
leave "$code" "$words"
)sh",
                     pool.slurm.work.empty() ? R"("${TMPDIR:-/tmp}")" : shell_words({pool.slurm.work}),
                     shell_words(agent_command(pool)));
}

// Tests inherit it, so the rest of the coordinator's environment stays behind.
std::string job_environment(const std::string& token) {
  std::string variables = "GRINDER_TOKEN=" + token + '\0';
  for (const char* name : {"PATH", "HOME", "USER", "LOGNAME", "LANG", "SLURM_CONF"}) {
    const std::string value = from_environment(name);
    if (!value.empty()) variables += fmt::format("{}={}", name, value) + '\0';
  }
  return variables;
}

JobState state_of(std::string_view state) {
  if (state == "PENDING" || state.starts_with("REQUEUE") || state == "RESV_DEL_HOLD") return JobState::queued;
  if (state == "CONFIGURING") return JobState::starting;
  if (state == "COMPLETING" || state == "STAGE_OUT") return JobState::ending;
  if (state == "COMPLETED") return JobState::succeeded;
  if (state == "FAILED" || state == "BOOT_FAIL" || state == "OUT_OF_MEMORY") return JobState::failed;
  for (const char* taken : {"CANCELLED", "PREEMPTED", "TIMEOUT", "NODE_FAIL", "DEADLINE", "REVOKED"}) {
    if (state == taken) return JobState::taken_away;
  }
  return JobState::running;
}

}  // namespace

Strings sbatch_command(const PoolConfig& pool, const std::string& instance) {
  // Of two options the later wins: first come the defaults, then the site's, then those that the pool depends on.
  Strings command = {"sbatch",    "--nodes=1",          "--ntasks=1",
                     "--chdir=/", "--output=/dev/null", fmt::format("--cpus-per-task={}", pool.slots)};
  if (!pool.slurm.partition.empty()) command.push_back("--partition=" + pool.slurm.partition);
  if (!pool.slurm.constraint.empty()) command.push_back("--constraint=" + pool.slurm.constraint);
  command.insert(command.end(), pool.slurm.sbatch_args.begin(), pool.slurm.sbatch_args.end());
  command.insert(command.end(),
                 {"--job-name=" + instance, fmt::format("--time={:.0f}", std::ceil(pool.time_limit / 60)),
                  "--no-requeue", "--export=ALL", "--export-file=/dev/stdin", "--wrap=" + job_script(pool)});
  return command;
}

std::vector<EngineJob> parse_squeue(std::string_view output, const std::string& coordinator_id,
                                    const std::string& pool) {
  std::vector<EngineJob> jobs;
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> fields = split(line, '|');
    if (fields.size() < 6 || !is_instance_of(fields[3], coordinator_id, pool)) continue;
    const std::string_view node = fields[2];
    const std::string_view reason = fields[4];
    const std::string comment = join(Strings(fields.begin() + 5, fields.end()), "|");
    EngineJob job{std::string(fields[3]), std::string(fields[0]), state_of(fields[1]), ""};
    if (has_ended(job.state)) {
      job.detail = fields[1];
      if (!node.empty()) job.detail += fmt::format(" on {}", node);
      if (comment.starts_with("exit ")) {
        job.detail += fmt::format(", {}", trimmed(comment));
      } else if (reason != "None") {
        job.detail += fmt::format(", {}", reason);
      }
    } else if (reason != "None") {
      job.detail = reason;
    }
    jobs.push_back(std::move(job));
  }
  return jobs;
}

SlurmEngine::SlurmEngine(PoolConfig pool, std::string coordinator_id, std::stop_token stop)
    : pool_(std::move(pool)), coordinator_id_(std::move(coordinator_id)), stop_(std::move(stop)) {}

std::vector<EngineJob> SlurmEngine::list() {
  const Strings squeue = {"squeue",
                          "--noheader",
                          "--all",
                          "--states=all",
                          fmt::format("--user={}", getuid()),
                          "--format=%i|%T|%N|%j|%r|%k"};
  return parse_squeue(run_engine_command(squeue, "", stop_), coordinator_id_, pool_.name);
}

void SlurmEngine::submit(const std::string& instance, const std::string& token) {
  run_engine_command(sbatch_command(pool_, instance), job_environment(token), stop_);
}

void SlurmEngine::remove(const EngineJob& job) {
  if (!job.id.empty() && !has_ended(job.state)) run_engine_command({"scancel", job.id}, "", stop_);
}

}  // namespace grinder
