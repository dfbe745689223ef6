#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace grinder {

// Follows the names in an archive and throws BadInput at any that could reach outside its directory.
class TreeGuard {
 public:
  // The name without "." and empty parts; empty for the directory itself.
  std::string admit(std::string_view name) const;
  void add_link(const std::string& admitted_name, std::string_view target);
  // Call these after the last entry: where a link leads can depend on links that come after it.
  std::optional<std::string> link_leading_outside() const;
  void check_links() const;

 private:
  bool stays_inside(const std::string& link) const;

  std::map<std::string, std::string> links_;
};

}  // namespace grinder
