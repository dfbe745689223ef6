#include "coordinator/pools/kubernetes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "coordinator/pools/command.hpp"

namespace grinder {
namespace {

constexpr const char* no_pod = "it has no pod";
// The coordinator removes a finished Job at once; this is for when it is away.
constexpr int keep_finished_seconds = 600;

Json metadata_of(const PoolConfig& pool, const std::string& coordinator_id, const std::string& instance) {
  return Json::object({{"name", instance},
                       {"labels", Json::object({{"app.kubernetes.io/name", "grinder-agent"},
                                                {"grinder/coordinator", coordinator_id},
                                                {"grinder/pool", pool.name},
                                                {"grinder/instance", instance}})}});
}

Json list_of(Json item) {
  return Json::Array{std::move(item)};
}

Json variable_from(const char* name, const char* source, Json reference) {
  return Json::object({{"name", name}, {"valueFrom", Json::object({{source, std::move(reference)}})}});
}

// Lists grow, and anything else is replaced.
Json with_additions(Json spec, const Json& additions) {
  for (const auto& [key, value] : additions.members()) {
    Json::Array items = spec[key].items();
    items.insert(items.end(), value.items().begin(), value.items().end());
    spec.set(key, value.as<Json::Array>() != nullptr ? Json(std::move(items)) : value);
  }
  return spec;
}

// Kubernetes expands $(NAME) in a command.
std::string literal(std::string_view word) {
  std::string escaped;
  for (const char c : word) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

Json container_of(const PoolConfig& pool, const std::string& instance) {
  Strings command = agent_command(pool);
  for (std::string& word : command) word = literal(word);
  command.insert(command.end(), {"--name=$(GRINDER_NODE)", "--work=/grinder/work"});
  const Json::Array variables = {
      variable_from("GRINDER_NODE", "fieldRef", Json::object({{"fieldPath", "spec.nodeName"}})),
      variable_from("GRINDER_TOKEN", "secretKeyRef", Json::object({{"name", instance}, {"key", "token"}}))};
  return with_additions(
      Json::object({{"name", "agent"},
                    {"image", pool.kubernetes.image},
                    {"command", command},
                    {"env", variables},
                    {"resources", Json::object({{"requests", Json::object({{"cpu", pool.slots}})}})},
                    {"volumeMounts", list_of(Json::object({{"name", "grinder-work"}, {"mountPath", "/grinder"}}))},
                    {"terminationMessagePolicy", "FallbackToLogsOnError"}}),
      pool.kubernetes.container);
}

const Json* find_condition(const Json& object, std::string_view type, std::string_view status) {
  for (const Json& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type && condition["status"].text() == status) return &condition;
  }
  return nullptr;
}

std::string reason_in(const Json& status) {
  const std::string& reason = status["reason"].text();
  const std::string_view message = trimmed(status["message"].text());
  if (message.empty()) return reason;
  // It may be the end of a log.
  return fmt::format("{}: {}", reason, split(message, '\n').back());
}

Json agent_state(const Json& pod) {
  for (const Json& container : pod["status"]["containerStatuses"].items()) {
    if (container["name"].text() == "agent") return container["state"];
  }
  return {};
}

void read_pod(const Json& pod, EngineJob& job) {
  const Json& status = pod["status"];
  const std::string& phase = status["phase"].text();
  const std::string& node = pod["spec"]["nodeName"].text();
  const Json agent = agent_state(pod);
  const bool deleted = !pod["metadata"]["deletionTimestamp"].is_null();
  job.detail.clear();
  if (phase == "Succeeded" || phase == "Failed") {
    const bool taken =
        deleted || !status["reason"].is_null() || find_condition(pod, "DisruptionTarget", "True") != nullptr;
    job.state = taken ? JobState::taken_away : phase == "Failed" ? JobState::failed : JobState::succeeded;
    job.detail = status["reason"].is_null()
                     ? fmt::format("exit {} on {}, {}", agent["terminated"]["exitCode"].integer(), node,
                                   reason_in(agent["terminated"]))
                     : reason_in(status);
  } else if (deleted) {
    job.state = JobState::ending;
  } else if (node.empty()) {
    job.state = JobState::queued;
    if (const Json* unplaced = find_condition(pod, "PodScheduled", "False")) job.detail = reason_in(*unplaced);
  } else {
    job.state = phase == "Pending" ? JobState::starting : JobState::running;
    job.detail = reason_in(agent["waiting"]);
  }
}

void read_job_without_pod(const Json& object, EngineJob& job) {
  if (const Json* failure = find_condition(object, "Failed", "True")) {
    job.state = JobState::taken_away;
    job.detail = reason_in(*failure);
  } else if (find_condition(object, "Complete", "True") != nullptr) {
    job.state = JobState::succeeded;
  } else if (object["spec"]["suspend"].flag()) {
    job.state = JobState::queued;
    job.detail = "Suspended";
  } else {
    job.state = JobState::starting;
    job.detail = no_pod;
  }
}

}  // namespace

Json job_manifest(const PoolConfig& pool, const std::string& coordinator_id, const std::string& instance) {
  const Json metadata = metadata_of(pool, coordinator_id, instance);
  // The deadline is the pod's, because a Job's would count its time in the queue.
  const Json pod = with_additions(
      Json::object({{"restartPolicy", "Never"},
                    {"activeDeadlineSeconds", static_cast<int64_t>(std::ceil(pool.time_limit))},
                    {"automountServiceAccountToken", false},
                    {"enableServiceLinks", false},
                    {"containers", list_of(container_of(pool, instance))},
                    {"volumes", list_of(Json::object({{"name", "grinder-work"}, {"emptyDir", Json::object()}}))}}),
      pool.kubernetes.pod);
  const Json pod_template = Json::object({{"metadata", Json::object({{"labels", metadata["labels"]}})}, {"spec", pod}});
  return Json::object({{"apiVersion", "batch/v1"},
                       {"kind", "Job"},
                       {"metadata", metadata},
                       {"spec", Json::object({{"backoffLimit", 0},
                                              {"ttlSecondsAfterFinished", keep_finished_seconds},
                                              {"template", pod_template}})}});
}

std::vector<EngineJob> parse_jobs_and_pods(const Json& list) {
  std::map<std::string, const Json*> pods;
  const auto instance_of = [](const Json& item) { return item["metadata"]["labels"]["grinder/instance"].text(); };
  for (const Json& item : list["items"].items()) {
    if (item["kind"].text() == "Pod") pods[instance_of(item)] = &item;
  }
  std::vector<EngineJob> jobs;
  for (const Json& item : list["items"].items()) {
    if (item["kind"].text() != "Job") continue;
    EngineJob& job = jobs.emplace_back();
    job.instance = instance_of(item);
    job.id = item["metadata"]["name"].text();
    if (const auto pod = pods.find(job.instance); pod != pods.end()) {
      read_pod(*pod->second, job);
    } else {
      read_job_without_pod(item, job);
    }
  }
  return jobs;
}

KubernetesEngine::KubernetesEngine(PoolConfig pool, std::string coordinator_id, std::stop_token stop)
    : pool_(std::move(pool)), coordinator_id_(std::move(coordinator_id)), stop_(std::move(stop)) {}

std::string KubernetesEngine::kubectl(const Strings& arguments, std::string_view input) const {
  const KubernetesSettings& settings = pool_.kubernetes;
  Strings command = {"kubectl"};
  command.insert(command.end(), settings.kubectl_args.begin(), settings.kubectl_args.end());
  if (!settings.name_space.empty()) command.push_back("--namespace=" + settings.name_space);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_engine_command(command, input, stop_);
}

std::vector<EngineJob> KubernetesEngine::list() {
  const std::string ours =
      fmt::format("--selector=grinder/coordinator={},grinder/pool={}", coordinator_id_, pool_.name);
  std::vector<EngineJob> jobs = parse_jobs_and_pods(Json::parse(kubectl({"get", "jobs,pods", ours, "--output=json"})));
  std::erase_if(jobs, [&](const EngineJob& job) { return !is_instance_of(job.instance, coordinator_id_, pool_.name); });
  if (std::any_of(jobs.begin(), jobs.end(), [](const EngineJob& job) { return job.detail == no_pod; }))
    explain_missing_pods(jobs);
  return jobs;
}

// A quota or a security policy refuses the pod and not its Job, and only an event says so.
void KubernetesEngine::explain_missing_pods(std::vector<EngineJob>& jobs) const {
  const Json events = Json::parse(kubectl({"get", "events", "--field-selector=reason=FailedCreate", "--output=json"}));
  for (EngineJob& job : jobs) {
    for (const Json& event : events["items"].items()) {
      if (job.detail == no_pod && event["involvedObject"]["name"].text() == job.id) job.detail = reason_in(event);
    }
  }
}

// The Secret comes first, so that no pod waits for it. Once the Job owns it, the cluster removes the two together,
// even if the coordinator never returns.
void KubernetesEngine::submit(const std::string& instance, const std::string& token) {
  const Json secret = Json::object({{"apiVersion", "v1"},
                                    {"kind", "Secret"},
                                    {"metadata", metadata_of(pool_, coordinator_id_, instance)},
                                    {"stringData", Json::object({{"token", token}})}});
  kubectl({"create", "--filename=-"}, secret.dump());
  const std::string uid = kubectl({"create", "--filename=-", "--output=jsonpath={.metadata.uid}"},
                                  job_manifest(pool_, coordinator_id_, instance).dump());
  const Json owner =
      Json::object({{"apiVersion", "batch/v1"}, {"kind", "Job"}, {"name", instance}, {"uid", trimmed(uid)}});
  const Json patch = Json::object({{"metadata", Json::object({{"ownerReferences", list_of(owner)}})}});
  kubectl({"patch", "secret", instance, "--type=merge", "--patch=" + patch.dump()});
}

void KubernetesEngine::remove(const EngineJob& job) {
  kubectl({"delete", "job/" + job.instance, "secret/" + job.instance, "--ignore-not-found", "--wait=false"});
}

}  // namespace grinder
