// The input is JSON, which is tried as a spec and as a message in either direction. After a form feed may come the
// request for a rerun of that spec.
#include <set>

#include "schema/model/messages.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "tests/fuzz/support.hpp"

namespace grinder::fuzz {
namespace {

constexpr int max_depth = 32;

void check_value(const Json& json, int depth) {
  const bool is_container = json.as<Json::Array>() != nullptr || json.as<Json::Object>() != nullptr;
  require(!is_container || depth <= max_depth, "a document is within the limit of depth");
  require(valid_utf8(json.text()) == json.text(), "text is valid UTF-8");
  for (const Json& item : json.items()) check_value(item, depth + 1);
  std::set<std::string_view> keys;
  for (const auto& [key, value] : json.members()) {
    require(valid_utf8(key) == key && keys.insert(key).second, "keys are valid UTF-8, and differ");
    check_value(value, depth + 1);
  }
}

void check_json(const Json& json) {
  check_value(json, 1);
  require(Json::parse(json.dump()) == json, "a document survives a round trip");
}

void check_limits(const Spec& spec) {
  const auto variants = static_cast<int64_t>(spec.variants.size());
  require(!spec.command.empty() && !spec.command[0].empty(), "a spec names a program");
  require(variants >= 1 && spec.variants.size() <= max_variants, "the variants are within their limit");
  require(spec.runs >= 1 && spec.runs * variants <= max_runs, "the runs are within their limit");
  require(spec.search.values.size() <= max_candidates, "the candidates are within their limit");
  std::set<std::string_view> names;
  for (const Variant& variant : spec.variants) {
    const WorkspaceSpec& workspace = variant.workspace;
    require(names.insert(variant.name).second, "the variants' names differ");
    require(variant.timeout > 0, "every run has a time limit");
    require(workspace.dir.empty() || (workspace.git.empty() && workspace.blob.empty()), "runs start in one place");
    for (const std::string& word : {workspace.git, workspace.ref, workspace.commit}) {
      require(!word.starts_with('-'), "nothing reaches git as an option");
    }
  }
}

// What was given is all that is stored and sent to agents, so they must read the same spec from it.
void check_spec(const Spec& spec) {
  check_limits(spec);
  const Spec stored = parse_spec(Json::parse(spec.given.dump()));
  require(stored.given == spec.given && stored.variants == spec.variants, "a spec survives a round trip");
  const Spec shown = parse_spec(with_defaults(spec));
  require(shown.runs == spec.runs && shown.variants == spec.variants, "the defaults shown are those that apply");
  require(parse_spec(rerun_of(spec.given, Json::object())).variants == spec.variants, "a plain rerun changes nothing");
}

void check_rerun(const Spec& old, std::string_view request) {
  const auto rerun = accepted([&] { return parse_spec(rerun_of(old.given, Json::parse(request))); });
  if (rerun) check_spec(*rerun);
}

template <class Parse>
void check_message(std::string_view text, Parse parse) {
  const auto message = accepted([&] { return parse(text); });
  if (!message) return;
  const std::string sent = encode(*message);
  require(encode(parse(sent)) == sent, "a message survives a round trip");
}

}  // namespace
}  // namespace grinder::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace grinder;
  using namespace grinder::fuzz;
  const std::vector<std::string_view> texts = split(as_text(data, size), '\f');
  const auto json = accepted([&] { return Json::parse(texts[0]); });
  if (!json) return 0;
  check_json(*json);
  check_message(texts[0], parse_agent_message);
  check_message(texts[0], parse_coordinator_message);
  if (const auto spec = accepted([&] { return parse_spec(*json); })) {
    check_spec(*spec);
    if (texts.size() > 1) check_rerun(*spec, texts[1]);
  }
  return 0;
}
