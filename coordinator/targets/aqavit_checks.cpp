#include <fmt/core.h>

#include <set>

#include "coordinator/targets/aqavit.hpp"
#include "coordinator/targets/aqavit_settings.hpp"
#include "coordinator/targets/jvm_flags.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::aqavit {
namespace {

struct Shape {
  const char* parameter;
  Pattern pattern;
  const char* description;
};

void check_shapes(const Settings& settings) {
  // clang-format off
  static const std::array<Shape, 12> shapes = {{
    {"TARGET", Pattern(R"(\A(?:\w[\w.-]*|testList TESTLIST=\w[\w.-]*(?:,\w[\w.-]*)*)\z)"), "a TKG target, such as jdk_math"},
    {"CUSTOM_TARGET", Pattern(R"(\A(?:(?: *\w[\w/#-]*(?:\.[\w#][\w/#-]*)*(?: |\z))* *|-test=\w[\w.-]*)\z)"), "paths of tests with spaces between"},
    {"BUILD_LIST", Pattern(R"(\A\w[\w/-]*(?:[.,]\w[\w/-]*)*\z)"), "directories with commas between"},
    {"JDK_VERSION", Pattern(R"(\A(?:\d{1,3}|(?i:next)|Valhalla)\z)"), "one version, such as 21 or next; compare several with --vs"},
    {"JDK_IMPL", Pattern(R"(\A(?:hotspot|openj9|ibm)\z)"), "one of hotspot, openj9 and ibm; compare several with --vs"},
    {"SDK_RESOURCE", Pattern(R"(\A(?:nightly|releases|customized)\z)"), "nightly, releases or customized; give an upstream job's archive in CUSTOMIZED_SDK_URL"},
    {"CUSTOMIZED_SDK_URL", Pattern(R"(\A[\w .:/?=%+~-]*\z)"), "URLs with spaces between"},
    {"TEST_FLAG", Pattern(R"(\A(?:\w[\w.-]*(?:,\w[\w.-]*)*)?\z)"), "a feature, such as JITAAS or AOT"},
    {"OPENJDK_SHA", Pattern(R"(\A(?:[0-9a-fA-F]{7,40})?\z)"), "the hash of a commit on JDK_BRANCH"},
    {"OPENJ9_SHA", Pattern(R"(\A(?:[0-9a-fA-F]{7,40})?\z)"), "the hash of a commit on OPENJ9_BRANCH"},
    {"USE_JRE", Pattern(R"(\A(?i:true|false)?\z)"), "true or false"},
    {"PLATFORM", Pattern(R"(\A[\w, -]*\z)"), "a platform, such as s390x_linux"},
  }};
  // clang-format on
  for (const auto& [parameter, pattern, description] : shapes) {
    if (!pattern.found_in(settings[parameter]))
      throw BadInput(parameter, fmt::format("expected {}, got \"{}\"", description,
                                            shortened(printable(settings[parameter]), 200)));
  }
}

// GitHub serves anyone's pull request, and any fork's commit, from the trusted repository.
void check_branch(const std::string& parameter, const std::string& branch) {
  static const Pattern name{R"(\A(?:\w[\w./+-]*)?\z)"};
  static const Pattern foreign{R"((?i)pull/|\A[0-9a-f]{7,}\z|-g[0-9a-f]{4,}\z)"};
  const bool is_other_ref =
      branch.starts_with("refs/") && !branch.starts_with("refs/heads/") && !branch.starts_with("refs/tags/");
  if (name.found_in(branch) && !is_other_ref && !foreign.found_in(branch)) return;
  const char* instead = parameter == "ADOPTOPENJDK_BRANCH" ? "; give a commit or a pull request with --ref"
                        : parameter == "JDK_BRANCH"        ? "; give a commit on it as OPENJDK_SHA"
                        : parameter == "OPENJ9_BRANCH"     ? "; give a commit on it as OPENJ9_SHA"
                                                           : "";
  throw BadInput(parameter, std::string("expected a branch or a tag") + instead);
}

void check_repository(const Settings& settings, const std::string& parameter, const std::string& url, Strings usual) {
  static const Pattern plain{R"(\A[\w/][\w.:/@~+-]*\z)"};
  const auto bare = [](const std::string& name) {
    return name.substr(0, name.ends_with(".git") ? name.size() - 4 : name.size());
  };
  for (std::string& trusted : settings.words_of("TRUSTED_REPOSITORIES")) usual.push_back(std::move(trusted));
  const auto is_it = [&](const std::string& trusted) { return bare(trusted) == bare(url); };
  if (url.empty() || (plain.found_in(url) && std::any_of(usual.begin(), usual.end(), is_it))) return;
  throw BadInput(parameter, shortened(printable(url), 200) + " is not among the target's TRUSTED_REPOSITORIES");
}

void check_repositories(const Settings& settings) {
  Strings usual_for_jdk;
  for (const auto& [url, branch] : usual_jdk_repositories(settings)) usual_for_jdk.push_back(url);
  check_repository(settings, "ADOPTOPENJDK_REPO", settings["ADOPTOPENJDK_REPO"],
                   {settings.github("adoptium/aqa-tests")});
  check_repository(settings, "JDK_REPO", settings["JDK_REPO"], usual_for_jdk);
  check_repository(settings, "OPENJ9_REPO", settings["OPENJ9_REPO"], {settings.github("eclipse-openj9/openj9")});
  for (const char* parameter : {"ADOPTOPENJDK_BRANCH", "JDK_BRANCH", "OPENJ9_BRANCH"})
    check_branch(parameter, settings[parameter]);
  for (const OwnedRepository& repository : owned_repositories) {
    static const Pattern owner_and_branch{R"(\A(?:[\w-]+:.+)?\z)"};
    if (!owner_and_branch.found_in(settings[repository.parameter]))
      throw BadInput(repository.parameter, "expected OWNER:BRANCH, such as adoptium:master");
    const auto [url, branch] = place_of(repository, settings);
    check_repository(settings, repository.parameter, url,
                     {settings.github(join({repository.owner, repository.name}, "/"))});
    check_branch(repository.parameter, branch);
  }
}

void check_sdk(const Settings& settings, std::set<std::string>& warnings) {
  static const Pattern leaves_prefix{R"((?i)\.\.|%2e|%2f|%5c)"};
  const Strings urls = settings.words_of("CUSTOMIZED_SDK_URL");
  const Strings prefixes = settings.words_of("TRUSTED_SDK_URLS");
  for (const std::string& url : urls) {
    // Without its slash, a prefix would also cover a longer host's name.
    const auto covers = [&](const std::string& prefix) {
      return url == prefix || url.starts_with(prefix.ends_with('/') ? prefix : prefix + "/");
    };
    if (leaves_prefix.found_in(url) || std::none_of(prefixes.begin(), prefixes.end(), covers))
      throw BadInput("CUSTOMIZED_SDK_URL", url + " is not under one of the target's TRUSTED_SDK_URLS");
  }
  const auto refuse = [](const std::string& problem) { throw BadInput("CUSTOMIZED_SDK_URL", problem); };
  if (!urls.empty() && !settings.names_archives()) {
    if (urls.size() > 1) refuse("with SDK_RESOURCE nightly or releases it is one directory of builds");
    if (settings["SDK_RESOURCE"] == "releases" && settings["JDK_IMPL"] != "openj9")
      refuse("get.sh would ignore it; name archives, with SDK_RESOURCE=customized");
    if (settings.leaves_sdk_unpinned())
      warnings.insert("nothing pins the JDK, since get.sh chooses it from that directory");
  }
  if (!urls.empty()) return;
  if (settings["SDK_RESOURCE"] == "customized") refuse("it is missing");
  if (settings["JDK_IMPL"] == "ibm" || settings["JDK_VERSION"] == "Valhalla" ||
      (settings.is_next() && !settings.is_hotspot()))
    refuse("it is missing, and there is no public build of this JDK_IMPL and JDK_VERSION");
  if (!settings.is_hotspot() && settings["SDK_RESOURCE"] == "nightly")
    warnings.insert(
        "OpenJ9 has no public nightly, so this runs the latest release of IBM Semeru. For another build, give "
        "CUSTOMIZED_SDK_URL");
}

void check_test(const Settings& settings, std::set<std::string>& warnings) {
  const bool is_custom = settings["TARGET"].find("custom") != std::string::npos;
  const bool names_tests = !settings.words_of("CUSTOM_TARGET").empty();
  static const Pattern runs_jtreg{R"(\b(?:jdk|hotspot|langtools)_custom)"};
  if (!names_tests && runs_jtreg.found_in(settings["TARGET"]))
    throw BadInput("CUSTOM_TARGET", "it is missing, so TKG would run a test of its own choice");
  if (!is_custom && names_tests)
    warnings.insert("CUSTOM_TARGET has no effect, since TARGET is not a custom one such as jdk_custom");
  for (const char* parameter : {"JVM_OPTIONS", "EXTRA_OPTIONS", "APPLICATION_OPTIONS"}) {
    if (const std::string problem = problem_with_jvm_flags(settings[parameter]); !problem.empty())
      throw BadInput(parameter, problem);
  }
  if (!settings["JVM_OPTIONS"].empty() && !settings["EXTRA_OPTIONS"].empty())
    warnings.insert("EXTRA_OPTIONS has no effect, since TKG drops it when there are JVM_OPTIONS");
}

struct Unsupported {
  std::string_view names;
  std::string_view reason;
  // It is refused if BUILD_LIST has this, or always if this is empty. Otherwise it only has no effect.
  std::optional<std::string_view> refused_for;
};

// clang-format off
constexpr auto unsupported = std::to_array<Unsupported>({
  {"VENDOR_TEST_REPOS VENDOR_TEST_BRANCHES VENDOR_TEST_SHAS VENDOR_TEST_DIRS", "grinder adds no vendor's tests; put them in a fork, and give that as ADOPTOPENJDK_REPO", ""},
  {"USE_TESTENV_PROPERTIES", "the coordinator pins each repository before it has that file; give JDK_BRANCH and TKG_OWNER_BRANCH instead", ""},
  {"ADDITIONAL_ARTIFACTS_REQUIRED", "grinder fetches no reference JDK", ""},
  {"SETUP_JCK_RUN JENKINS_KEY RELATED_NODES", "a run has one machine, and writes only in its workspace", ""},
  {"JCK_GIT_REPO JCK_GIT_BRANCH", "the JCK is private; an admin can set these with --env", "jck"},
  {"DOCKERIMAGE_TAG EXTRA_DOCKER_ARGS DOCKER_REGISTRY_URL DOCKER_REGISTRY_DIR", "they choose a container to run; an admin can set them with --env", "external"},
  {"USER_CREDENTIALS_ID SSH_AGENT_CREDENTIAL CUSTOMIZED_SDK_URL_CREDENTIAL_ID DOCKER_REGISTRY_URL_CREDENTIAL_ID BASE_DOCKER_REGISTRY_CREDENTIAL_ID", "Jenkins' credentials are not here; agents use their own keys and secrets", std::nullopt},
  {"UPSTREAM_JOB_NAME UPSTREAM_JOB_NUMBER UPSTREAM_TEST_JOB_NAME UPSTREAM_TEST_JOB_NUMBER", "nothing is copied from other jobs", std::nullopt},
  {"KEEP_WORKSPACE KEEP_REPORTDIR ARCHIVE_TEST_RESULTS ARTIFACTORY_SERVER ARTIFACTORY_REPO ARTIFACTORY_ROOT_DIR", "grinder keeps the files of failing runs itself", std::nullopt},
  {"RERUN_ITERATIONS RERUN_FAILURE", "a failure is counted, and never retried away", std::nullopt},
  {"TEST_TIME TRSS_URL GENERATE_JOBS LIGHT_WEIGHT_CHECKOUT CLOUD_PROVIDER", "whole runs are shared among agents, with no child jobs", std::nullopt},
  {"DYNAMIC_COMPILE", "all of BUILD_LIST is compiled, once", std::nullopt},
  {"AUTO_DETECT JDK_VENDOR", "TKG always detects the JDK and the platform", std::nullopt},
  {"BUILD_IDENTIFIER PERSONAL_BUILD SLACK_CHANNEL", "they only label or announce a Jenkins build", std::nullopt},
});
// clang-format on

}  // namespace

Strings check(const Spec& spec) {
  std::set<std::string> warnings;
  for (const Variant& variant : spec.variants) {
    const Settings settings(variant);
    check_shapes(settings);
    check_test(settings, warnings);
    check_sdk(settings, warnings);
    check_repositories(settings);
  }
  return {warnings.begin(), warnings.end()};
}

std::string why_without_effect(const std::string& name, const std::string& value, const std::string& build_list) {
  for (const auto& [names, reason, refused_for] : unsupported) {
    const auto all = split(names, ' ');
    if (std::find(all.begin(), all.end(), name) == all.end()) continue;
    if (refused_for && lower_case(value) != "false" && build_list.find(*refused_for) != std::string::npos)
      throw BadInput(name, "it is not supported: " + std::string(reason));
    return std::string(reason);
  }
  return "";
}

}  // namespace grinder::aqavit
