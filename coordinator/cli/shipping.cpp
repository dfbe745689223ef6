#include "coordinator/cli/shipping.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "schema/archive/archive.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// By the files as they are, since packing that much would take minutes.
void check_size(const std::vector<TreeEntry>& entries) {
  int64_t bytes = 0;
  for (const TreeEntry& entry : entries) {
    struct stat status{};
    if (lstat(entry.path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) bytes += status.st_size;
    if (bytes > max_upload_bytes)
      throw BadInput("--ship", "the limit for an upload is 16 GiB. Leave files out with --exclude");
  }
}

// A Python environment has such links, and is of no use on another machine, so all of it can go.
void check_links_stay_inside(const std::string& root, const std::vector<TreeEntry>& entries) {
  const std::optional<std::string> link = link_leading_outside(entries);
  if (!link) return;
  std::string unwanted = *link;
  for (std::string folder = parent_of(*link); !folder.empty(); folder = parent_of(folder)) {
    if (path_exists(join({root, folder, "pyvenv.cfg"}, "/"))) unwanted = folder;
  }
  throw BadInput("--ship", fmt::format("\"{}\" is a link that leads outside. Leave it out with {}",
                                       shortened(*link, 200), shell_words({"--exclude", unwanted})));
}

std::vector<TreeEntry> entries_to_ship(const std::string& root, const Strings& excluded, const std::string& own_data) {
  std::vector<TreeEntry> entries = entries_under(root, [&](const TreeEntry& entry) {
    const auto excludes_it = [&](const std::string& pattern) {
      return is_excluded_by(pattern, entry.name, pattern.ends_with('/') && is_directory(entry.path));
    };
    // The data directory may lie inside the tree, and it holds tokens.
    return entry.path == own_data || std::any_of(excluded.begin(), excluded.end(), excludes_it);
  });
  check_links_stay_inside(root, entries);
  return entries;
}

}  // namespace

bool is_excluded_by(std::string_view pattern, const std::string& path, bool is_folder) {
  if (pattern.ends_with('/') && !is_folder) return false;
  pattern = pattern.substr(0, pattern.find_last_not_of('/') + 1);
  if (pattern.find('/') == std::string_view::npos)
    return fnmatch(std::string(pattern).c_str(), base_name(path).c_str(), 0) == 0;
  if (pattern.starts_with("./")) pattern.remove_prefix(1);
  if (pattern.starts_with('/')) pattern.remove_prefix(1);
  const size_t any_depth = pattern.find("**/");
  const bool crosses_folders = pattern.find("**") != std::string_view::npos;
  if (fnmatch(std::string(pattern).c_str(), path.c_str(), crosses_folders ? 0 : FNM_PATHNAME) == 0) return true;
  // "**/" may also stand for no directory at all.
  return any_depth != std::string_view::npos &&
         is_excluded_by("/" + std::string(pattern).erase(any_depth, 3), path, is_folder);
}

std::string ship(Session& session, const std::string& path, const Strings& excluded) {
  const Fd file = nameless_file();
  const std::string archive = "/proc/self/fd/" + std::to_string(file.get());
  if (access(path.c_str(), R_OK) != 0)
    throw BadInput("--ship", std::system_error(errno, std::generic_category(), "cannot read " + path).what());
  try {
    const std::string own_data = session.local() != nullptr ? session.local()->directory() : "";
    const std::vector<TreeEntry> entries = is_directory(path)
                                               ? entries_to_ship(absolute_path(path), excluded, own_data)
                                               : std::vector<TreeEntry>{{base_name(path), absolute_path(path)}};
    check_size(entries);
    pack(entries, archive);
  } catch (const BadInput&) {
    throw;
  } catch (const std::system_error& error) {
    throw BadInput("--ship", std::string(error.what()) + ". If the test does not need it, leave it out with --exclude");
  } catch (const std::runtime_error& error) {
    throw BadInput("--ship", error.what());
  }
  return std::string(blob_prefix) + session.upload(archive);
}

}  // namespace grinder
