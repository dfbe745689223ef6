#pragma once

#include "coordinator/cli/session.hpp"

namespace grinder {

// Whether `--exclude pattern` leaves out this path of a tree. As in .gitignore, a pattern with no slash fits a name at
// any depth, one with a slash starts at the top, and one that ends with a slash fits only directories.
bool is_excluded_by(std::string_view pattern, const std::string& path, bool is_folder);

// Packs and uploads a file or directory, and gives what a spec calls it. Throws BadInput.
std::string ship(Session& session, const std::string& path, const Strings& excluded);

}  // namespace grinder
