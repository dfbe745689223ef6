#include "coordinator/fetch/large_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <span>

#include "coordinator/fetch/downloader.hpp"
#include "coordinator/fetch/host_policy.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

constexpr size_t longest_pointer = 1024;
constexpr size_t files_in_a_request = 100;

struct LargeFile {
  std::string path;  // In the tree.
  LargeFilePointer pointer;
};

std::vector<LargeFile> pointers_among(const std::string& directory, const std::vector<std::string_view>& paths) {
  std::vector<LargeFile> files;
  int64_t bytes = 0;
  for (const std::string_view path : paths) {
    const std::string whole = directory + "/" + std::string(path);
    struct stat status{};
    if (lstat(whole.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
        std::cmp_greater(status.st_size, longest_pointer))
      continue;
    const std::optional<LargeFilePointer> pointer = parse_pointer(read_file(whole));
    if (!pointer) continue;
    bytes += std::min(pointer->size, max_upload_bytes + 1);
    if (bytes > max_upload_bytes)
      throw BadInput("", "the limit for the files of a commit that are in Git LFS is 16 GiB");
    files.push_back({std::string(path), *pointer});
  }
  return files;
}

Strings headers_in(const Json& action) {
  Strings headers;
  for (const auto& [name, value] : action["header"].members()) {
    headers.push_back(name + ": " + value.text());
    if (headers.back().find_first_of("\r\n") != std::string::npos)
      throw BadInput("", "its server sent a header of several lines");
  }
  return headers;
}

class LargeFileStore {
 public:
  LargeFileStore(const CheckedOutTree& tree, const FetchSettings& settings)
      : tree_(tree), own_(tree.mirror.directory() + "/lfs"), downloader_(settings) {
    make_directories(own_);
    if (!tree.local) return;
    repositories_.push_back(*tree.local);
    const std::string upstream = tree.local->upstream();
    if (auto origin = local_repository_at(upstream, settings)) repositories_.push_back(std::move(*origin));
  }

  // Nothing if no copy of it is on this machine.
  std::optional<std::string> find(const LargeFilePointer& pointer) const {
    const std::string& hash = pointer.hash;
    if (std::string path = own_ + "/" + hash; path_exists(path)) return path;
    for (const LocalRepository& repository : repositories_) {
      std::string path =
          join({repository.common_directory, "lfs/objects", hash.substr(0, 2), hash.substr(2, 2), hash}, "/");
      if (is_regular_file(path) && sha256_of_file(path) == hash) return path;
    }
    return std::nullopt;
  }

  void fetch(std::span<const LargeFile> files) {
    const std::string server = server_address();
    Json::Array wanted;
    for (const LargeFile& file : files)
      wanted.push_back(Json::object({{"oid", file.pointer.hash}, {"size", file.pointer.size}}));
    const Json answer = downloader_.post(
        server + "/objects/batch",
        Json::object({{"operation", "download"}, {"transfers", Strings{"basic"}}, {"objects", wanted}}),
        {"Accept: application/vnd.git-lfs+json", "Content-Type: application/vnd.git-lfs+json"});
    const Json::Array& offers = answer["objects"].items();
    for (const LargeFile& file : files) {
      const auto is_for_it = [&](const Json& offer) { return offer["oid"].text() == file.pointer.hash; };
      const auto offer = std::find_if(offers.begin(), offers.end(), is_for_it);
      if (!find(file.pointer)) download(file, offer == offers.end() ? Json() : *offer, server);
    }
  }

 private:
  std::string configured_server() const {
    if (tree_.local && !tree_.local->setting("lfs.url").empty()) return tree_.local->setting("lfs.url");
    const std::string file = tree_.directory + "/.lfsconfig";
    return is_regular_file(file) && absolute_path(file) == file ? tree_.mirror.config({"--file", file})["lfs.url"] : "";
  }

  std::string server_address() const {
    std::string server = configured_server();
    const std::string source = repositories_.empty() ? tree_.url : repositories_.back().upstream();
    if (server.empty() && !source.empty() && !source.starts_with('/') && !source.starts_with("file:"))
      server = large_file_server_of(source);
    if (!server.starts_with("http"))
      throw BadInput("", "the repository does not have it, and names no HTTP server that might");
    check_may_lead_to(tree_.url, server, "the Git LFS server");
    while (server.ends_with('/')) server.pop_back();
    return server;
  }

  void download(const LargeFile& file, const Json& offer, const std::string& server) {
    const Json& action = offer["actions"]["download"];
    const std::string& address = action["href"].text();
    if (!address.starts_with("http"))
      throw BadInput("", fmt::format("its server does not give {}: {}", file.path,
                                     shortened(offer["error"]["message"].text(), 200)));
    check_may_lead_to(server, address, "a Git LFS file");
    const TemporaryDirectory scratch(own_ + "/part-");
    const std::string part = scratch.path() + "/file";
    downloader_.save(address, part, file.pointer.size, headers_in(action));
    if (sha256_of_file(part) != file.pointer.hash)
      throw BadInput("", "its server's copy of " + file.path + " is damaged");
    sync_data(open_file(part, O_RDONLY));
    rename_path(part, own_ + "/" + file.pointer.hash);
  }

  const CheckedOutTree& tree_;
  std::string own_;
  std::vector<LocalRepository> repositories_;  // The source and its remote, as far as they are on this machine.
  Downloader downloader_;
};

}  // namespace

std::optional<LargeFilePointer> parse_pointer(std::string_view text) {
  if (!text.starts_with("version https://git-lfs.github.com/spec/v1")) return std::nullopt;
  constexpr std::string_view hash_key = "oid sha256:";
  constexpr std::string_view size_key = "size ";
  LargeFilePointer pointer{.size = -1};
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(hash_key)) pointer.hash = trimmed(line.substr(hash_key.size()));
    if (line.starts_with(size_key)) pointer.size = to_integer(trimmed(line.substr(size_key.size()))).value_or(-1);
  }
  return is_sha256_hex(pointer.hash) && pointer.size >= 0 ? std::optional(pointer) : std::nullopt;
}

std::string large_file_server_of(const std::string& url) {
  std::string server = url;
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    const size_t scheme_end = url.find("://");
    const size_t path = scheme_end == std::string::npos ? url.find(':') : url.find('/', scheme_end + 3);
    server = "https://" + host_of_source(url) + "/" + (path == std::string::npos ? "" : url.substr(path + 1));
  }
  while (server.ends_with('/')) server.pop_back();
  return server + (server.ends_with(".git") ? "" : ".git") + "/info/lfs";
}

void fetch_large_files(const CheckedOutTree& tree, const std::vector<std::string_view>& paths,
                       const FetchSettings& settings) {
  const std::vector<LargeFile> files = pointers_among(tree.directory, paths);
  if (files.empty()) return;
  LargeFileStore store(tree, settings);
  std::vector<LargeFile> missing;
  const auto put_in_place = [&](const LargeFile& file) {
    const std::optional<std::string> copy = store.find(file.pointer);
    if (copy) copy_file(open_file(*copy, O_RDONLY), tree.directory + "/" + file.path);
    return copy.has_value();
  };
  std::copy_if(files.begin(), files.end(), std::back_inserter(missing), std::not_fn(put_in_place));
  for (size_t first = 0; first < missing.size(); first += files_in_a_request) {
    const auto batch = std::span(missing).subspan(first, std::min(files_in_a_request, missing.size() - first));
    const std::string problem = batch[0].path + " is in Git LFS, and cannot be fetched: ";
    try {
      store.fetch(batch);
    } catch (const BadInput& error) {
      throw BadInput("", problem + error.what());
    } catch (const Unreachable& error) {
      throw Unreachable(problem + error.what());
    }
    std::for_each(batch.begin(), batch.end(), put_in_place);
  }
}

}  // namespace grinder
