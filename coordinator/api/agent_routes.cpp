#include <fcntl.h>

#include "coordinator/api/routes.hpp"
#include "schema/archive/archive.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/log.hpp"

namespace grinder::routes {
namespace {

const std::string& hash_in(const wire::Request& request) {
  if (!is_sha256_hex(request.path.back())) throw BadInput("hash", "expected a SHA-256 as 64 lower-case hex digits");
  return request.path.back();
}

// The blobs of the grinds that the token's agents hold runs of; nothing if they hold none.
std::optional<std::set<std::string>> blobs_in_hand(Api& api, const Caller& caller) {
  std::optional<std::set<std::string>> hashes;
  api.state.call([&](Service& service) {
    for (const auto& [id, spec] : service.scheduler().work_of(caller.name))
      (hashes ? *hashes : hashes.emplace()).merge(blobs_named_in(spec->given));
  });
  return hashes;
}

// A blob on its way to disk. A failure to write is kept for the answer.
class Upload {
 public:
  Upload(Api& api, Caller caller) : api_(api), blobs_(api.blobs), caller_(std::move(caller)) {}

  void add(std::string_view bytes) {
    if (!allowed_) allowed_ = caller_.role != Role::agent || blobs_in_hand(api_, caller_).has_value();
    if (!*allowed_) return;
    try {
      if (!scratch_) file_ = open_file(scratch_.emplace(blobs_.scratch_prefix()).path() + "/blob", O_WRONLY | O_CREAT);
      if (problem_.empty()) write_all(file_.get(), bytes);
      hash_.add(bytes);
    } catch (const std::system_error& error) {
      problem_ = error.what();
    }
  }

  // Gives the hash of what was stored.
  std::string finish(const std::optional<std::string>& expected_hash) {
    add("");
    if (!*allowed_) throw HttpError(403, "an agent's token may upload only while it holds a run");
    if (!problem_.empty()) throw Unavailable("the upload cannot be stored: " + problem_);
    std::string hash = hash_.finish_hex();
    if (expected_hash && hash != *expected_hash) throw BadInput("hash", "it is not the SHA-256 of the body");
    blobs_.adopt(scratch_->path() + "/blob", hash);
    return hash;
  }

 private:
  Api& api_;
  const BlobStore& blobs_;
  Caller caller_;
  std::optional<bool> allowed_;
  std::optional<TemporaryDirectory> scratch_;
  Fd file_;
  Sha256 hash_;
  std::string problem_;
};

wire::Accept accept_upload(Api& api, const Caller& caller, const std::optional<std::string>& expected_hash) {
  const auto upload = std::make_shared<Upload>(api, caller);
  const auto handle = [&api, upload, expected_hash](const wire::Request& /*request*/, const wire::Respond& respond) {
    api.do_apart(
        [upload, expected_hash, respond] {
          try {
            const std::string hash = upload->finish(expected_hash);
            respond(expected_hash ? no_content() : json_response(Json::object({{"hash", "sha256:" + hash}}), 201));
          } catch (const std::exception&) {
            respond(problem_from_exception());
          }
        },
        respond);
  };
  return {max_upload_bytes, problem(413, "the limit for an upload is 16 GiB"),
          [upload](std::string_view bytes) { upload->add(bytes); }, handle};
}

}  // namespace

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
  call.api.state.call([&](Service& service) {
    if (!service.scheduler().holds(call.caller.name, offer.grind, offer.run))
      throw HttpError(403, "no agent with this token holds that run");
    keep = service.reserve_files(offer);
  });
  return json_response(Json::object({{"keep", keep}}));
}

Answer get_blob(const ApiCall& call) {
  const std::string& hash = hash_in(call.request);
  if (call.caller.role == Role::agent && !call.api.grants.allows(call.caller.name, hash, steady_now()) &&
      !blobs_in_hand(call.api, call.caller).value_or(std::set<std::string>()).contains(hash)) {
    throw HttpError(403, "an agent's token reaches only the files of the runs that it holds");
  }
  // Saying no here has the client upload it again, which is the only way to mend it.
  const std::string path = call.api.blobs.path_of(hash);
  if (call.request.method == "HEAD" && path_exists(path) && sha256_of_file(path) != hash) {
    log::warn(path + " is damaged; removing it");
    remove_tree(path);
  }
  // A client asks like this before it names the blob in a spec, so retention must now leave it.
  if (call.request.method == "HEAD" ? !call.api.blobs.claim(hash) : !call.api.blobs.has(hash))
    throw HttpError(404, "there is no blob sha256:" + hash);
  return download_response(path, hash);
}

wire::Admission put_blob(Api& api, const wire::Request& head, const Caller& caller) {
  return accept_upload(api, caller, hash_in(head));
}

// For browsers, which cannot hash a file without holding all of it in memory.
wire::Admission post_blob(Api& api, const wire::Request& /*head*/, const Caller& caller) {
  return accept_upload(api, caller, std::nullopt);
}

wire::Admission connect_agent(Api& api, const wire::Request& head, const Caller& caller) {
  if (lower_case(head.header("upgrade")) != "websocket") throw BadInput("Upgrade", "this route takes only a WebSocket");
  return api.agents.events_for(api.state, caller);
}

}  // namespace grinder::routes
