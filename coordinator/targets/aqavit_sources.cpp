#include <fmt/core.h>

#include <set>

#include "coordinator/targets/aqavit.hpp"
#include "coordinator/targets/aqavit_settings.hpp"

namespace grinder::aqavit {
namespace {

constexpr std::string_view sdk_prefix = "SDK_";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

// As PLATFORM would name it. The set-up works this out in the same way. Empty if the machine has not said.
std::string platform_of(const Machine& machine) {
  if (!machine.facts.contains("arch")) return "";
  const bool is_alpine = machine.facts.contains("os") && lower_case(machine.facts.at("os")).starts_with("alpine");
  return replaced(replaced(machine.facts.at("arch"), "x86_64", "x86-64"), "armv7l", "arm") +
         (is_alpine ? "_alpine-linux" : "_linux");
}

std::string source_name_of(std::string platform) {
  std::replace(platform.begin(), platform.end(), '-', '_');
  return std::string(sdk_prefix) + platform;
}

// A rerun on fewer machines keeps the other platforms' pins, for the rerun after it.
std::set<std::string> platforms_for(const Settings& settings, const std::vector<Machine>& machines,
                                    const Json& pinned) {
  const std::string asked = lower_case(trimmed(settings["PLATFORM"]));
  if (asked.find('_') != std::string::npos && asked.find(',') == std::string::npos && !asked.starts_with("all_"))
    return {asked};
  std::set<std::string> platforms;
  for (const Machine& machine : machines) platforms.insert(platform_of(machine));
  const bool is_open = platforms.empty() || platforms.erase("") > 0;
  for (const char* usual : {"x86-64_linux", "aarch64_linux", "ppc64le_linux", "s390x_linux"}) {
    if (is_open || !pinned[source_name_of(usual)].is_null()) platforms.insert(usual);
  }
  std::erase_if(platforms, [](const std::string& platform) { return !is_variable_name(source_name_of(platform)); });
  return platforms;
}

Source latest_sdk(const Settings& settings, const std::string& platform) {
  const std::string arch = replaced(replaced(platform.substr(0, platform.find('_')), "x86-64", "x64"), "x86-32", "x32");
  const std::string os = replaced(platform.substr(platform.find('_') + 1), "_xl", "");
  const std::string version = settings.is_next() ? std::string(tip_version) : settings["JDK_VERSION"];
  Source source{source_name_of(platform), Source::Kind::archives, {}, "JDK_VERSION", true};
  for (const char* image : {"jdk", "testimage"}) {
    source.addresses.push_back(
        settings.is_hotspot() ? fmt::format("{}/v3/binary/latest/{}/{}/{}/{}/{}/hotspot/normal/adoptium?project=jdk",
                                            settings.value_or("ADOPTIUM_API", "https://api.adoptium.net"), version,
                                            settings["SDK_RESOURCE"] == "releases" ? "ga" : "ea", os, arch, image)
                              : fmt::format("{}/v3/binary/latest/{}/ga/{}/{}/{}/openj9/normal/ibm",
                                            settings.value_or("SEMERU_API", "https://www.ibm.com/semeru-runtimes/api"),
                                            version, os, arch, image));
  }
  return source;
}

void add_sdks(std::vector<Source>& sources, const Settings& settings, const std::set<std::string>& platforms) {
  const Strings urls = settings.words_of("CUSTOMIZED_SDK_URL");
  if (urls.empty()) {
    for (const std::string& platform : platforms) sources.push_back(latest_sdk(settings, platform));
  } else if (settings.names_archives()) {
    sources.push_back({"SDK", Source::Kind::archives, urls, "CUSTOMIZED_SDK_URL"});
  } else if (!settings.leaves_sdk_unpinned()) {
    const std::string directory =
        replaced(urls[0], "/ui/native/", "/artifactory/") + (urls[0].ends_with('/') ? "" : "/");
    sources.push_back({"SDK", Source::Kind::listing, {directory}, "CUSTOMIZED_SDK_URL"});
  }
}

Source jdk_tests(const Settings& settings) {
  Source source{"JDK_TESTS", Source::Kind::branch, {}, settings["JDK_BRANCH"].empty() ? "JDK_REPO" : "JDK_BRANCH"};
  auto repositories = usual_jdk_repositories(settings);
  if (!settings["JDK_REPO"].empty()) repositories = {{settings["JDK_REPO"], "HEAD"}};
  for (const auto& [url, branch] : repositories)
    source.addresses.push_back(url + " " + settings.value_or("JDK_BRANCH", branch));
  source.addresses.erase(std::unique(source.addresses.begin(), source.addresses.end()), source.addresses.end());
  return source;
}

std::vector<Source> sources_for(const Settings& settings, const std::set<std::string>& platforms) {
  std::vector<Source> sources;
  add_sdks(sources, settings, platforms);
  for (const OwnedRepository& repository : owned_repositories) {
    const auto [url, branch] = place_of(repository, settings);
    if (settings.builds(repository.needed_by))
      sources.push_back({repository.source, Source::Kind::branch, {join({url, branch}, " ")}, repository.parameter});
  }
  if (settings.builds("openjdk")) sources.push_back(jdk_tests(settings));
  if (settings.builds("functional")) {
    const std::string url = settings.value_or("OPENJ9_REPO", settings.github("eclipse-openj9/openj9"));
    sources.push_back(
        {"OPENJ9", Source::Kind::branch, {url + " " + settings.value_or("OPENJ9_BRANCH", "master")}, "OPENJ9_BRANCH"});
  }
  return sources;
}

}  // namespace

std::vector<std::vector<Source>> sources_of(const Spec& spec, const std::vector<Machine>& machines) {
  std::vector<std::vector<Source>> by_variant;
  for (const Variant& variant : spec.variants) {
    const Settings settings(variant);
    by_variant.push_back(sources_for(settings, platforms_for(settings, machines, spec.given["sources"])));
  }
  return by_variant;
}

}  // namespace grinder::aqavit
