#include "coordinator/builds/origin.hpp"

#include <algorithm>

#include "schema/base/bytes.hpp"
#include "schema/model/label_forms.hpp"

namespace grinder {
namespace {

// CI systems leave variables empty, and their ids are often numbers.
std::string optional_name(const Field& field) {
  if (field.json().as<int64_t>() != nullptr) return field.json().dump();
  if (!field || trimmed(field.text()).empty()) return "";
  return std::string(trimmed(parse_name(field)));
}

// These may reach git as arguments.
std::string git_name(const Field& field) {
  const std::string name = optional_name(field);
  if (name.starts_with('-')) field.refuse("it cannot start with a dash");
  constexpr std::string_view heads = "refs/heads/";
  return name.starts_with(heads) ? name.substr(heads.size()) : name;
}

std::string web_address(const Field& field) {
  std::string url = field ? std::string(trimmed(field.text(2000))) : "";
  if (url.empty()) return url;
  const std::string lower = lower_case(url);
  const size_t start = lower.starts_with("https://") ? 8 : lower.starts_with("http://") ? 7 : url.size();
  const std::string authority = url.substr(start, url.find_first_of("/?#\\", start) - start);
  if (authority.empty() || authority.find(' ') != std::string::npos || printable(url) != url)
    field.refuse("expected an address that starts with http:// or https://");
  if (authority.find('@') != std::string::npos)
    field.refuse("everyone who reads the build sees it, so it cannot hold a user or a password");
  return url;
}

Strings labels_in(const Field& field) {
  Strings labels;
  if (!field) return labels;
  for (const Field& item : field.items(50)) {
    if (std::string label = optional_name(item); !label.empty()) labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace

BuildOrigin parse_build_origin(const Field& request, const std::string& project_of_token) {
  BuildOrigin origin{.project = optional_name(request["project"]),
                     .commit = git_name(request["commit"]),
                     .branch = git_name(request["branch"]),
                     .change = optional_name(request["change"]),
                     .build = optional_name(request["build"]),
                     .shard = optional_name(request["shard"]),
                     .job = optional_name(request["job"]),
                     .url = web_address(request["url"]),
                     .machine = build_machine(optional_name(request["machine"]), labels_in(request["labels"]))};
  if (origin.project.empty()) origin.project = project_of_token;
  if (origin.project.empty()) origin.project = optional_name(request["default_project"]);
  if (origin.project.empty()) request["project"].refuse("it is missing; name the project that the build belongs to");
  if (request["attempt"]) origin.attempt = request["attempt"].integer(0, 1'000'000);
  const std::string main = git_name(request["main_branch"]);
  // A fork's branch may be called main too.
  origin.is_main = origin.change.empty() &&
                   (main.empty() ? origin.branch == "main" || origin.branch == "master" : origin.branch == main);
  return origin;
}

Machine build_machine(std::string name, Strings labels) {
  std::erase(labels, name);
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  Strings aliases = short_forms(labels);
  return {name.empty() ? "unknown" : std::move(name), std::move(labels), std::move(aliases)};
}

int64_t key_of_texts(const Strings& texts) {
  return std::stoll(sha256_hex(Json(texts).dump()).substr(0, 15), nullptr, 16);
}

}  // namespace grinder
