#include "coordinator/cli/request.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <sys/stat.h>
#include <algorithm>

#include "coordinator/io/subprocess.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

// A file without a name, so that nothing is left of it however this program ends.
Fd nameless_file() {
  const TemporaryDirectory scratch;
  return open_file(scratch.path() + "/file", O_RDWR | O_CREAT);
}

// By the files as they are, since packing that much would take minutes.
void check_size(const std::vector<TreeEntry>& entries) {
  int64_t bytes = 0;
  for (const TreeEntry& entry : entries) {
    struct stat status{};
    if (lstat(entry.path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) bytes += status.st_size;
    if (bytes > max_upload_bytes) throw std::runtime_error("the limit for an upload is 16 GiB");
  }
}

std::string ship(Session& session, const std::string& path) {
  const Fd file = nameless_file();
  const std::string archive = "/proc/self/fd/" + std::to_string(file.get());
  try {
    if (access(path.c_str(), R_OK) != 0) throw_errno("cannot read " + path);
    std::vector<TreeEntry> entries = is_directory(path)
                                         ? entries_under(absolute_path(path))
                                         : std::vector<TreeEntry>{{base_name(path), absolute_path(path)}};
    // The data directory may lie inside the tree, and it holds tokens.
    if (session.local() != nullptr) {
      const std::string& own = session.local()->directory();
      std::erase_if(entries,
                    [&](const TreeEntry& entry) { return entry.path == own || entry.path.starts_with(own + "/"); });
    }
    check_size(entries);
    pack(entries, archive);
  } catch (const std::runtime_error& error) {
    throw BadInput("--ship", error.what());
  }
  return std::string(blob_prefix) + session.upload(archive);
}

int slots_for(const Json& spec, Json& request) {
  const int64_t inherited =
      spec["parallel"].is_null() ? std::min(usable_cores(), max_slots) : spec["parallel"].integer();
  int64_t slots = inherited;
  for (const Json& variant : spec["variants"].items()) slots = std::max(slots, variant["parallel"].integer());
  if (slots > inherited && request["variant"].is_null()) request.set("parallel", inherited);
  return static_cast<int>(slots);
}

}  // namespace

Json read_json(const std::string& file, const std::string& option) {
  const std::string name = file == "-" ? "standard input" : file;
  try {
    const std::string text =
        file == "-" ? read_up_to(Fd(dup(STDIN_FILENO)), max_spec_bytes + 1) : read_file(file, max_spec_bytes + 1);
    if (text.size() > max_spec_bytes) throw BadInput("", "the limit for a spec is 1 MiB");
    Json spec = Json::parse(text);
    if (spec.as<Json::Object>() == nullptr) Field(spec).expected("a JSON object");
    return spec;
  } catch (const BadInput& error) {
    throw BadInput(name, error.what());
  } catch (const std::system_error& error) {
    throw BadInput(option, error.what());
  }
}

Json without_local_paths(Json fields, Session& session) {
  if (fields.as<Json::Object>() == nullptr) return fields;
  const std::string shipped = fields["ship"].text();
  if (!shipped.empty() && !shipped.starts_with(blob_prefix)) {
    fields.set("ship", ship(session, shipped)).set("shipped_from", absolute_path(shipped));
  }
  const auto pinned_down = [](const Json& value) {
    return path_exists(value.text()) ? Json(absolute_path(value.text())) : value;
  };
  if (!fields["git"].is_null()) fields.set("git", pinned_down(fields["git"]));
  if (session.local() != nullptr && !fields["dir"].text().empty())
    fields.set("dir", absolute_path(fields["dir"].text()));
  Json downloads;
  for (const auto& [name, url] : fields["downloads"].members()) downloads.set(name, pinned_down(url));
  if (!downloads.is_null()) fields.set("downloads", downloads);
  Json variants;
  for (const Json& variant : fields["variants"].items()) variants.push(without_local_paths(variant, session));
  if (!variants.is_null()) fields.set("variants", variants);
  return fields;
}

Json first_request(const Json& file, const Json& changes, Session& session) {
  // A target ignores parameters that it does not know, whatever their names.
  Json others = changes;
  others.erase("parameters");
  checked_fields(others);
  Json request = with_changes(checked_fields(without_local_paths(file, session)), changes);
  // Only the coordinator knows the rest of a target.
  if (request["target"].is_null()) parse_spec(request);
  return request;
}

std::string start_private_agent(std::optional<PrivateAgent>& agent, Session& session, const Json& spec, Json& request,
                                bool quiet) {
  Json whole = spec;
  if (whole["command"].is_null() && !whole["target"].is_null()) {
    whole = with_changes(session.get("/targets/" + wire::percent_encoded(spec["target"].text()))["spec"], spec);
    // It may be a parameter's placeholder.
    if (whole["parallel"].integer() < 1) whole.erase("parallel");
  }
  agent.emplace(*session.local(), slots_for(whole, request), quiet);
  return "?local_agent=" + agent->key() + "&local_dir=" + wire::percent_encoded(absolute_path("."));
}

}  // namespace grinder
