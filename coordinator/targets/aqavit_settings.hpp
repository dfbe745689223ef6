#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "schema/model/spec.hpp"

namespace grinder::aqavit {

// The parameters and variables of one variant, as its set-up will see them.
class Settings {
 public:
  explicit Settings(const Variant& variant) : variant_(variant) {}

  std::string operator[](const std::string& name) const {
    if (variant_.env.contains(name)) return with_parameters(variant_.env.at(name), variant_.parameters);
    return variant_.parameters.contains(name) ? variant_.parameters.at(name) : "";
  }

  std::string value_or(const std::string& name, const std::string& usual) const {
    return (*this)[name].empty() ? usual : (*this)[name];
  }

  Strings words_of(const std::string& name) const {
    const std::string text = (*this)[name];
    const auto parts = split(text, ' ');
    Strings words(parts.begin(), parts.end());
    std::erase(words, "");
    return words;
  }

  bool builds(std::string_view directory) const { return (*this)["BUILD_LIST"].find(directory) != std::string::npos; }
  bool is_hotspot() const { return (*this)["JDK_IMPL"] == "hotspot"; }
  bool is_next() const { return lower_case((*this)["JDK_VERSION"]) == "next"; }

  // A link often gives an archive and leaves SDK_RESOURCE as it was.
  bool names_archives() const {
    const Strings urls = words_of("CUSTOMIZED_SDK_URL");
    const auto is_archive = [](const std::string& url) {
      return url.ends_with("gz") || url.ends_with(".zip") || url.ends_with(".xz") ||
             url.find("/binary/") != std::string::npos;
    };
    return (*this)["SDK_RESOURCE"] == "customized" || std::any_of(urls.begin(), urls.end(), is_archive);
  }

  // get.sh searches Artifactory for these by itself.
  bool leaves_sdk_unpinned() const {
    const std::string url = (*this)["CUSTOMIZED_SDK_URL"];
    return !url.empty() && !names_archives() &&
           ((*this)["SDK_RESOURCE"] == "releases" || url.find("vmfarm") != std::string::npos);
  }

  std::string github(const std::string& repository) const {
    return value_or("GITHUB_URL", "https://github.com") + "/" + repository + ".git";
  }

 private:
  const Variant& variant_;
};

// A repository that the Grinder job takes as OWNER:BRANCH.
struct OwnedRepository {
  const char* parameter;
  const char* source;
  const char* owner;
  const char* name;
  const char* needed_by;  // In BUILD_LIST.
};

inline constexpr auto owned_repositories = std::to_array<OwnedRepository>({
    {"TKG_OWNER_BRANCH", "TKG", "adoptium", "TKG", ""},
    {"STF_OWNER_BRANCH", "STF", "adoptium", "STF", "system"},
    {"ADOPTOPENJDK_SYSTEMTEST_OWNER_BRANCH", "SYSTEMTEST", "adoptium", "aqa-systemtest", "system"},
    {"OPENJ9_SYSTEMTEST_OWNER_BRANCH", "OPENJ9_SYSTEMTEST", "eclipse-openj9", "openj9-systemtest", "system"},
});

// Its URL and its branch.
inline std::pair<std::string, std::string> place_of(const OwnedRepository& repository, const Settings& settings) {
  const std::string value = settings.value_or(repository.parameter, std::string(repository.owner) + ":master");
  std::string owner = value.substr(0, value.find(':'));
  // The job's default still has the name from before OpenJ9 moved.
  if (owner == "eclipse") owner = "eclipse-openj9";
  return {settings.github(owner + "/" + repository.name), value.substr(value.find(':') + 1)};
}

// The repositories that may hold the JDK's tests, each with its branch, the likeliest first.
inline std::vector<std::pair<std::string, std::string>> usual_jdk_repositories(const Settings& settings) {
  const std::string version = settings.is_next() ? "" : settings["JDK_VERSION"];
  if (!settings.is_hotspot())
    return {{settings.github("ibmruntimes/openj9-openjdk-jdk" + (version == "Valhalla" ? ".valuetypes" : version)),
             "HEAD"}};
  const std::string tip = settings.github("adoptium/jdk");
  if (version.empty()) return {{tip, "dev"}};
  if (version == "8" && settings["PLATFORM"] == "arm_linux")
    return {{settings.github("adoptium/aarch32-jdk8u"), "HEAD"}};
  // A version gets a branch of its own shortly before its release, and a repository of its own afterwards.
  return {{settings.github("adoptium/jdk" + version + "u"), "dev"}, {tip, "dev_jdk" + version}, {tip, "dev"}};
}

}  // namespace grinder::aqavit
