#include <fcntl.h>

#include "coordinator/api/api.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"

namespace grinder::routes {
namespace {

const std::string& hash_in(const wire::Request& request) {
  if (!is_sha256_hex(request.path.back())) throw BadInput("hash", "expected a SHA-256 as 64 lower-case hex digits");
  return request.path.back();
}

// A blob on its way to disk. A failure to write is kept for the answer.
class Upload {
 public:
  explicit Upload(const BlobStore& blobs) : blobs_(blobs) {}

  void add(std::string_view bytes) {
    try {
      if (!scratch_) file_ = open_file(scratch_.emplace(blobs_.scratch_prefix()).path() + "/blob", O_WRONLY | O_CREAT);
      if (problem_.empty()) write_all(file_.get(), bytes);
      hash_.add(bytes);
    } catch (const std::system_error& error) {
      problem_ = error.what();
    }
  }

  void finish(const std::string& expected_hash) {
    add("");
    if (!problem_.empty()) throw Unavailable("the upload cannot be stored: " + problem_);
    if (hash_.finish_hex() != expected_hash) throw BadInput("hash", "it is not the SHA-256 of the body");
    blobs_.adopt(scratch_->path() + "/blob", expected_hash);
  }

 private:
  const BlobStore& blobs_;
  std::optional<TemporaryDirectory> scratch_;
  Fd file_;
  Sha256 hash_;
  std::string problem_;
};

}  // namespace

Answer list_agents(const ApiCall& call) {
  std::vector<AgentStatus> agents;
  call.api.state.call([&](Service& service) { agents = service.scheduler().agents(); });
  const int64_t limit = call.integer_parameter("limit", 1, 10'000).value_or(10'000);
  const std::string after = call.request.parameter("cursor");
  Json::Array items;
  Json cursor;
  for (const AgentStatus& agent : agents) {
    if (agent.machine.name <= after) continue;
    if (std::ssize(items) == limit) {
      cursor = items.back()["name"];
      break;
    }
    Json item = to_json(agent.machine);
    item.erase("environment");
    items.push_back(
        item.set("slots", agent.slots).set("running", agent.running).set("state", agent.online ? "online" : "offline"));
  }
  return json_response(Json::object({{"items", items}, {"next_cursor", cursor}}));
}

Answer offer_files(const ApiCall& call) {
  const Json body = call.body();
  const Field field(body);
  const FileOffer offer{field["grind"].integer(0, INT64_MAX),
                        field["run"].integer(1, INT64_MAX),
                        field["signature"].text(64),
                        field["bytes"].integer(0, max_upload_bytes),
                        field["variant"] ? static_cast<int>(field["variant"].integer(0, 31)) : 0,
                        field["count"] ? std::optional(field["count"].integer(0, max_event_count)) : std::nullopt};
  bool keep = false;
  call.api.state.call([&](Service& service) { keep = service.reserve_files(offer); });
  return json_response(Json::object({{"keep", keep}}));
}

Answer get_blob(const ApiCall& call) {
  const std::string& hash = hash_in(call.request);
  if (!call.api.blobs.has(hash)) throw HttpError(404, "there is no blob sha256:" + hash);
  return download_response(call.api.blobs.path_of(hash), hash);
}

wire::Admission put_blob(Api& api, const wire::Request& head) {
  const auto upload = std::make_shared<Upload>(api.blobs);
  const auto handle = [&api, upload, hash = hash_in(head)](const wire::Request& /*request*/,
                                                           const wire::Respond& respond) {
    api.slow_workers.post([upload, hash, respond] {
      try {
        upload->finish(hash);
        respond(no_content());
      } catch (const std::exception&) {
        respond(problem_from_exception());
      }
    });
  };
  return wire::Accept{max_upload_bytes, problem(413, "the limit for an upload is 16 GiB"),
                      [upload](std::string_view bytes) { upload->add(bytes); }, handle};
}

wire::Admission connect_agent(Api& api, const wire::Request& head) {
  if (lower_case(head.header("upgrade")) != "websocket") throw BadInput("Upgrade", "this route takes only a WebSocket");
  return api.agents.events_for(api.state);
}

}  // namespace grinder::routes
