#include "schema/archive/tree_guard.hpp"

#include <algorithm>
#include <vector>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

[[noreturn]] void refuse(std::string_view name, const std::string& problem) {
  throw BadInput("", "\"" + printable(shortened(name, 200)) + "\" " + problem);
}

}  // namespace

std::string TreeGuard::admit(std::string_view name) const {
  if (name.starts_with('/')) refuse(name, "is an absolute path");
  if (name.size() > 4096) refuse(name, "is longer than 4,096 bytes");
  std::string path;
  for (const std::string_view part : split(name, '/')) {
    if (part == "..") refuse(name, "contains \"..\"");
    if (part.empty() || part == ".") continue;
    path.append(path.empty() ? "" : "/").append(part);
    if (links_.contains(path)) refuse(name, "would be written through a link");
  }
  return path;
}

void TreeGuard::add_link(const std::string& admitted_name, std::string_view target) {
  if (admitted_name.empty() || target.starts_with('/')) {
    refuse(admitted_name, "is a link that leads outside, to " + printable(shortened(target, 200)));
  }
  links_[admitted_name] = target;
}

// Walks the path as the kernel would, since "a/.." is not "." when a is itself a link.
bool TreeGuard::stays_inside(const std::string& link) const {
  std::vector<std::string_view> ahead;
  const auto push = [&](std::string_view path) {
    const auto parts = split(path, '/');
    ahead.insert(ahead.end(), parts.rbegin(), parts.rend());
  };
  push(link);
  std::string here;
  // The kernel gives up after 40 links, so a longer chain leads nowhere.
  for (int followed = 0; !ahead.empty() && followed <= 40;) {
    const std::string_view part = ahead.back();
    ahead.pop_back();
    if (part.empty() || part == ".") continue;
    if (part == "..") {
      if (here.empty()) return false;
      here.erase(here.find('/') == std::string::npos ? 0 : here.rfind('/'));
      continue;
    }
    std::string next = here + (here.empty() ? "" : "/") + std::string(part);
    if (const auto found = links_.find(next); found != links_.end()) {
      ++followed;
      push(found->second);
    } else {
      here = std::move(next);
    }
  }
  return true;
}

std::optional<std::string> TreeGuard::link_leading_outside() const {
  for (const auto& [name, target] : links_) {
    if (!stays_inside(name)) return name;
  }
  return std::nullopt;
}

void TreeGuard::check_links() const {
  if (const auto name = link_leading_outside())
    refuse(*name, "is a link that leads outside, to " + printable(shortened(links_.at(*name), 200)));
}

}  // namespace grinder
