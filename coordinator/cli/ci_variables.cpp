#include "coordinator/cli/ci_variables.hpp"

#include "schema/base/files.hpp"
#include "schema/base/json.hpp"

namespace grinder {
namespace {

std::string first_set(const Variables& variable, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = variable(name); !value.empty()) return value;
  }
  return "";
}

std::string joined_if_set(Strings parts, std::string_view separator) {
  std::erase(parts, "");
  return join(parts, separator);
}

std::string attempt_after(const std::string& retries) {
  const auto count = to_integer(retries);
  return count && *count < 1'000'000 ? std::to_string(*count + 1) : "";
}

Strings words_among(std::string_view text, char separator) {
  Strings words;
  for (std::string_view word : split(text, separator)) {
    word.remove_prefix(std::min(word.find_first_not_of(" [\""), word.size()));
    word = word.substr(0, word.find_last_not_of(" ]\"") + 1);
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// GIT_BRANCH starts with the remote, whose name is known only if it is the usual one or the ref is given in full.
std::string without_remote(const std::string& branch) {
  constexpr std::string_view remotes = "refs/remotes/";
  if (branch.starts_with(remotes)) return branch.substr(branch.find('/', remotes.size()) + 1);
  return branch.starts_with("origin/") ? branch.substr(7) : branch;
}

CiJob jenkins_job(const Variables& variable) {
  const std::string job = variable("JOB_NAME");
  const bool is_multibranch = !variable("BRANCH_NAME").empty();
  const bool is_tag = !variable("TAG_NAME").empty();
  const std::string branch =
      is_multibranch ? first_set(variable, {"CHANGE_BRANCH", "BRANCH_NAME"}) : without_remote(variable("GIT_BRANCH"));
  return {"Jenkins",
          {{"default_project", is_multibranch ? job.substr(0, job.rfind('/')) : job},
           {"commit", variable("GIT_COMMIT")},
           {"branch", is_tag ? "" : branch},
           {"change", variable("CHANGE_ID")},
           {"main_branch", variable("BRANCH_IS_PRIMARY") == "true" ? branch : ""},
           {"build", joined_if_set({job, variable("BUILD_NUMBER")}, " #")},
           {"url", variable("BUILD_URL")},
           {"machine", variable("NODE_NAME")}},
          words_among(variable("NODE_LABELS"), ' '),
          variable("CHANGE_TARGET"),
          is_tag};
}

Json github_event(const std::string& path) {
  return Json::parse_or_null(try_read_file(path, 32 << 20).value_or("{}"));
}

// For a pull request GITHUB_SHA is a trial merge, which no branch has. With pull_request_target and workflow_run the
// variables name the main branch, though the job may well test a change.
CiJob github_job(const Variables& variable) {
  const Json event = github_event(variable("GITHUB_EVENT_PATH"));
  const Json& request = event["pull_request"];
  const Json& earlier_run = event["workflow_run"];
  const std::string ref = variable("GITHUB_REF");
  const auto ref_parts = split(ref, '/');
  const bool is_tag = ref.starts_with("refs/tags/") || variable("GITHUB_REF_TYPE") == "tag";
  std::string commit = request["head"]["sha"].text();
  std::string branch = is_tag ? "" : first_set(variable, {"GITHUB_HEAD_REF", "GITHUB_REF_NAME"});
  std::string change = ref.starts_with("refs/pull/") ? std::string(ref_parts[2]) : "";
  if (!request["number"].is_null()) change = request["number"].dump();
  if (earlier_run["event"].text().starts_with("pull_request")) {
    commit = earlier_run["head_sha"].text();
    branch = earlier_run["head_branch"].text();
    const Json::Array& requests = earlier_run["pull_requests"].items();
    change = requests.empty() ? branch : requests[0]["number"].dump();
  }
  if (change.empty()) change = variable("GITHUB_HEAD_REF");
  const std::string server = variable("GITHUB_SERVER_URL");
  const std::string repository = variable("GITHUB_REPOSITORY");
  const std::string run = variable("GITHUB_RUN_ID");
  return {"GitHub Actions",
          {{"default_project", repository},
           {"commit", commit.empty() ? variable("GITHUB_SHA") : commit},
           {"branch", branch},
           {"change", change},
           {"main_branch", event["repository"]["default_branch"].text()},
           {"build", run},
           {"shard", variable("GITHUB_JOB")},
           {"attempt", variable("GITHUB_RUN_ATTEMPT")},
           {"url", server.empty() || run.empty() ? "" : server + "/" + repository + "/actions/runs/" + run},
           {"machine", variable("RUNNER_NAME")}},
          words_among(lower_case(variable("RUNNER_OS") + "," + variable("RUNNER_ARCH")), ','),
          variable("GITHUB_BASE_REF"),
          is_tag};
}

// Before GitLab 19.3, only its new id shows that a job was retried.
CiJob gitlab_job(const Variables& variable) {
  const std::string name = variable("CI_JOB_NAME");
  const std::string index = variable("CI_NODE_INDEX");
  const bool has_index = name.ends_with(" " + index + "/" + variable("CI_NODE_TOTAL"));
  return {"GitLab",
          {{"default_project", variable("CI_PROJECT_PATH")},
           {"commit", first_set(variable, {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"})},
           {"branch", first_set(variable, {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH"})},
           {"change", first_set(variable, {"CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID"})},
           {"main_branch", variable("CI_DEFAULT_BRANCH")},
           {"build", variable("CI_PIPELINE_ID")},
           {"shard", has_index ? name : joined_if_set({name, index}, " ")},
           {"attempt", attempt_after(variable("CI_JOB_RETRY_COUNT"))},
           {"job", variable("CI_JOB_ID")},
           {"url", variable("CI_JOB_URL")},
           {"machine", first_set(variable, {"CI_RUNNER_DESCRIPTION", "CI_RUNNER_ID"})}},
          words_among(variable("CI_RUNNER_TAGS"), ','),
          variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
          !variable("CI_COMMIT_TAG").empty()};
}

CiJob buildkite_job(const Variables& variable) {
  const auto unless = [&](const char* name, std::string_view word) {
    return variable(name) == word ? "" : variable(name);
  };
  const bool is_tag = !variable("BUILDKITE_TAG").empty();
  const std::string step = first_set(variable, {"BUILDKITE_STEP_KEY", "BUILDKITE_LABEL"});
  const std::string queue = variable("BUILDKITE_AGENT_META_DATA_QUEUE");
  return {"Buildkite",
          {{"default_project", variable("BUILDKITE_PIPELINE_SLUG")},
           {"commit", unless("BUILDKITE_COMMIT", "HEAD")},
           {"branch", is_tag ? "" : variable("BUILDKITE_BRANCH")},
           {"change", unless("BUILDKITE_PULL_REQUEST", "false")},
           {"main_branch", variable("BUILDKITE_PIPELINE_DEFAULT_BRANCH")},
           {"build", variable("BUILDKITE_BUILD_ID")},
           {"shard", joined_if_set({step, variable("BUILDKITE_PARALLEL_JOB")}, " ")},
           {"attempt", attempt_after(variable("BUILDKITE_RETRY_COUNT"))},
           {"url", variable("BUILDKITE_BUILD_URL")},
           {"machine", variable("BUILDKITE_AGENT_NAME")}},
          queue.empty() ? Strings() : Strings{"queue=" + queue},
          variable("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
          is_tag};
}

}  // namespace

CiJob ci_job_from(const Variables& variable) {
  const auto has_any = [&](std::initializer_list<const char*> names) { return !first_set(variable, names).empty(); };
  if (has_any({"GITHUB_ACTIONS", "GITHUB_RUN_ID"})) return github_job(variable);
  if (has_any({"GITLAB_CI", "CI_PIPELINE_ID"})) return gitlab_job(variable);
  if (has_any({"BUILDKITE", "BUILDKITE_BUILD_ID"})) return buildkite_job(variable);
  // JENKINS_URL is set only if an admin has configured it.
  if (has_any({"JENKINS_URL", "JENKINS_HOME"}) || (has_any({"JOB_NAME"}) && has_any({"BUILD_NUMBER"})))
    return jenkins_job(variable);
  return {};
}

}  // namespace grinder
