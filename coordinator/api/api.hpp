#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coordinator/api/agent_sockets.hpp"
#include "coordinator/api/auth.hpp"
#include "coordinator/api/blob_grants.hpp"
#include "coordinator/api/group_lines.hpp"
#include "coordinator/api/own_threads.hpp"
#include "coordinator/api/responses.hpp"
#include "coordinator/application/catalog_writer.hpp"
#include "coordinator/application/inquiries.hpp"
#include "schema/wire/server.hpp"

namespace grinder {

class Builds;

struct ApiSettings {
  std::string data_directory;
  bool anonymous_read = false;
  Strings hosts;  // In lower case.
  Platforms platforms;
  std::map<std::string, std::pair<std::string, int64_t>> pools;  // Each with its engine, and the most agents.
};

// What the routes work with.
struct Api {
  ApiSettings settings;
  Authenticator& authenticator;
  Grinds& grinds;
  Inquiries& inquiries;
  CatalogWriter& catalog;
  StateThread& state;
  AgentSockets& agents;
  ReaderPool& readers;
  const BlobStore& blobs;
  Pinner& pinner;
  wire::Workers& workers;
  OwnThreads& own_threads;  // For submissions, which may wait minutes for a clone.
  Builds& builds;
  GroupLines group_lines;
  BlobGrants grants;
  std::mutex removing;  // Held while logs and blobs are being removed, and while they must not be.

  // Does slow work on a thread of its own, or answers that there is too much.
  void do_apart(std::function<void()> work, const wire::Respond& respond);
  // Changes tokens, and tells the authenticator. Agents that joined with the one named `ended` are disconnected.
  void store_tokens(const std::function<void(Catalog&)>& change, const std::string& ended = "");
};

// (router.cpp) Authenticates a request and finds its route.
wire::Admission admit(Api& api, const wire::Request& head);

// One request on its way through a route, on a worker thread.
struct ApiCall {
  Api& api;
  wire::Request request;
  std::vector<int64_t> numbers;  // Those in the path.
  Strings names;                 // The path's other variable segments.
  Caller caller;
  wire::Respond respond;

  // An empty body is an empty object.
  Json body() const;
  std::optional<int64_t> integer_parameter(const std::string& name, int64_t low, int64_t high) const;
  std::optional<std::string> text_parameter(const std::string& name) const;
  std::string required_parameter(const std::string& name) const;
  // The parameter "day", counted from 1970.
  std::optional<int64_t> day_parameter() const;
  // The parameter "outcome". Empty means any.
  std::vector<Outcome> outcomes_parameter() const;
  // The parameter "wait". It is 0 if that is not given.
  Seconds wait_parameter() const;
  // The names are in the order of the enumeration.
  template <class Enumeration>
  std::optional<Enumeration> choice_parameter(const std::string& name,
                                              std::span<const std::string_view> choices) const {
    const std::optional<size_t> index = index_parameter(name, choices);
    return index ? std::optional(static_cast<Enumeration>(*index)) : std::nullopt;
  }
  std::optional<size_t> index_parameter(const std::string& name, std::span<const std::string_view> choices) const;
  bool flag_parameter(const std::string& name) const;
  std::string base_url() const;
  Requester requester() const { return {caller.name, caller.role}; }
  std::string idempotency_key() const;
  // The draft of `fields`, with what the query says about a local command.
  Draft draft(Draft::Kind kind, GrindId origin, Json fields) const;
  // Throws 404.
  Spec spec_of_grind(Reader& reader) const;
  RunRow run(Reader& reader) const;
  // The one that the parameter "variant" names, if it is given.
  std::optional<int> variant_parameter(const Spec& spec) const;
};

// A route gives nothing if it will call `respond` later.
using Answer = std::optional<wire::Response>;

// {"items", "next_cursor"}. `items` may hold one more than `limit`, which shows that there is another page.
Json page_of(Json::Array items, int64_t limit, std::string_view cursor_field);

// These throw 404.
Target target_named(const ApiCall& call, const std::string& name);
GrindFacts brief_of(const ApiCall& call, GrindId id);
wire::Response grind_response(const ApiCall& call, GrindId id, int status = 200);
Json full_json(const ApiCall& call, GrindId id);
wire::Response start_or_preview(const ApiCall& call, const Draft& draft);

inline constexpr Seconds wait_for_cancel = 15;
// Responds once what has the path's number has ended, or the time is up. No thread waits meanwhile.
Answer respond_at_end(const ApiCall& call, Seconds patience, wire::Response (*response)(const ApiCall&));

}  // namespace grinder
