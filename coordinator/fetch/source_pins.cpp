#include "coordinator/fetch/source_pins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "coordinator/fetch/downloader.hpp"
#include "coordinator/fetch/git.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr std::string_view latest_build = "/binary/latest/";

std::string pin_branch(const Strings& addresses, const FetchSettings& settings) {
  std::string first_problem;
  for (const std::string& address : addresses) {
    const std::string url = address.substr(0, address.find(' '));
    const std::string ref = address.substr(url.size() + 1);
    std::string problem = fmt::format("{} has no branch or tag \"{}\"", url, ref);
    try {
      if (const auto commit = Git("/dev/null", settings).remote_commit(url, ref)) return join({url, *commit}, " ");
    } catch (const BadInput& error) {
      // Only a repository that is not there lets the next one stand in. After any other fault that would be a guess.
      static const Pattern is_absent{"(?i)not found|could not read Username|does not appear to be a git repository"};
      if (!is_absent.found_in(error.what())) throw;
      problem = error.what();
    }
    if (first_problem.empty()) first_problem = problem;
  }
  throw BadInput("", first_problem);
}

// A set-up may paste it into shell text.
std::string checked_url(const std::string& url) {
  static const Pattern plain{R"(\Ahttps?://[\w.:/?=%+~-]+\z)"};
  if (!plain.found_in(url)) throw BadInput("", "it leads to an address with odd characters: " + shortened(url, 200));
  return url;
}

// Nothing if there is no such build.
std::optional<std::string> where_latest_leads(std::string url, Downloader& downloader) {
  if (const size_t at = url.find(fmt::format("{}{}/", latest_build, tip_version)); at != std::string::npos) {
    const Json releases = Json::parse(downloader.page(url.substr(0, at) + "/info/available_releases"));
    url.replace(at + latest_build.size(), tip_version.size(),
                std::to_string(Field(releases)["tip_version"].integer(1, 1000)));
  }
  // Further redirects lead to signed addresses, which expire.
  for (int redirects = 0; url.find(latest_build) != std::string::npos; ++redirects) {
    const std::optional<std::string> next = downloader.redirect_of(url);
    if (!next) return std::nullopt;
    if (redirects == 5) throw BadInput("", url + " redirects too often");
    url = checked_url(*next);
  }
  return url;
}

// Empty if the first is missing.
std::string pin_archives(const Strings& urls, const FetchSettings& settings) {
  Downloader downloader(settings);
  Strings pinned;
  for (const std::string& url : urls) {
    if (const auto fixed = where_latest_leads(url, downloader)) pinned.push_back(*fixed);
    if (pinned.empty()) break;
  }
  return join(pinned, " ");
}

Strings names_linked_by(const Pattern& link, std::string_view page) {
  Strings names;
  for (Match match = link.first_in(page); match; match = link.first_in(match.after)) names.push_back(match.text(1));
  return names;
}

std::string pin_listing(const std::string& base, const FetchSettings& settings) {
  static const Pattern build{R"(>(\d{1,15})/<)"};
  static const Pattern archive{R"(>([\w+-][\w.+-]*\.(?:tar\.gz|zip))<)"};
  Downloader downloader(settings);
  const Strings builds = names_linked_by(build, downloader.page(base));
  if (builds.empty()) throw BadInput("", base + " lists no numbered builds");
  const auto is_older = [](const std::string& one, const std::string& other) {
    return to_integer(one) < to_integer(other);
  };
  const std::string newest = base + *std::max_element(builds.begin(), builds.end(), is_older) + "/";
  Strings urls = names_linked_by(archive, downloader.page(newest));
  if (urls.empty()) throw BadInput("", newest + " lists no archive");
  for (std::string& url : urls) url.insert(0, newest);
  return join(urls, " ");
}

std::string pin_of(const Source& source, const FetchSettings& settings) {
  try {
    if (source.kind == Source::Kind::branch) return pin_branch(source.addresses, settings);
    if (source.kind == Source::Kind::listing) return pin_listing(source.addresses[0], settings);
    return pin_archives(source.addresses, settings);
  } catch (const BadInput& error) {
    throw BadInput(source.parameter, error.what());
  } catch (const Unreachable& error) {
    throw BadInput(source.parameter, error.what());
  }
}

// `known` has the pins so far, by what they are from.
Json pinned_sources(const std::vector<Source>& sources, std::map<std::string, std::string>& known,
                    const FetchSettings& settings) {
  Json pinned = Json::object();
  const Source* missing = nullptr;
  bool has_any_optional = false;
  for (const Source& source : sources) {
    const std::string from = join(source.addresses, source.kind == Source::Kind::branch ? ", or " : " ");
    if (!known.contains(from)) known[from] = pin_of(source, settings);
    if (known.at(from).empty()) {
      missing = &source;
      continue;
    }
    has_any_optional = has_any_optional || source.is_optional;
    pinned.set(source.name, Json::object({{"from", from}, {"pin", known.at(from)}}));
  }
  if (missing != nullptr && !has_any_optional)
    throw BadInput(missing->parameter, "there is no such build: " + missing->addresses[0] + " answered 404");
  return pinned;
}

}  // namespace

Json with_sources_pinned(const Spec& spec, const std::vector<std::vector<Source>>& by_variant,
                         const FetchSettings& settings) {
  std::map<std::string, std::string> known;
  for (size_t index = 0; index < spec.variants.size(); ++index) {
    const Json fields = spec.fields_of_variant(index);
    for (const auto& [name, source] : fields["sources"].members())
      known.try_emplace(source["from"].text(), source["pin"].text());
  }
  Json given = spec.given;
  const Json inherited = pinned_sources(by_variant[0], known, settings);
  Json::Array variants = given["variants"].items();
  for (size_t index = 0; index < variants.size(); ++index) {
    Json own = pinned_sources(by_variant[index + 1], known, settings);
    for (const auto& [name, source] : inherited.members()) {
      if (own[name].is_null()) own.set(name, Json::object({{"from", ""}, {"pin", ""}}));
      if (own[name] == source) own.erase(name);
    }
    variants[index].erase("sources");
    if (!own.members().empty()) variants[index].set("sources", own);
  }
  if (!variants.empty()) given.set("variants", variants);
  return given.set("sources", inherited);
}

}  // namespace grinder
