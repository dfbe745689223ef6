// Every field of the table is tried here, so a new one fails these tests until it has a sample and is in the API.
#include <gmock/gmock.h>

#include "coordinator/analysis/identity.hpp"
#include "coordinator/cli/grind_options.hpp"
#include "coordinator/targets/target.hpp"
#include "schema/model/agent_spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

// A value for each field, unlike its default and that in `base_for`.
Json sample_of(std::string_view name) {
  static const std::string hash = "sha256:" + std::string(64, 'a');
  static const Json samples = Json::parse(R"({
    "command": ["other"], "name": "n", "runs": 7, "on": "a", "queue": true, "spread": "each", "agent_wait": 5,
    "max_parallel": 2, "stop": {"failures": 1}, "priority": 1, "seed": 9, "run_seed": 123456789, "reports": ["r"], "keep": ["k"],
    "fail_on": ["f"], "require": ["q"], "allow_retries": true,
    "variants": [{"name": "v"}], "target": "t", "as_saved": true, "same_build": true,
    "search": {"kind": "bisect", "range": [1, 3]}, "control": {"command": ["old"]},
    "run_only": ["R"], "setup_family": "f", "harness": "aqavit", "fetching": true, "sources": {"S": {"from": "f", "pin": "p"}},
    "step_of": 1, "items": ["i"], "case": "A.b", "alone": true, "preceded_by": ["A.a"], "shuffle": true, "chaos": ["heap"], "pause_at": ["after:read:f"],
    "secrets": ["S"], "parallel": 2, "timeout": 5, "silence": 5,
    "env": {"A": "b"}, "clean_env": true, "before": "b", "after": "a", "wrap": ["w"], "isolate_net": true, "dir": "/d",
    "shipped_from": "/s", "exclude": [".venv"], "git": "g", "ref": "r", "commit": "c", "downloads": {"d": "u"}, "setup": "s", "shared": true,
    "parameters": {"P": "v"}, "tool": "drd", "tool_args": ["-q"], "jit": ["-Xint"], "cpus": 1, "noise": true})")
                                  .set("ship", hash)
                                  .set("tree", hash)
                                  .set("pins", Json::object({{"u", hash}}));
  EXPECT_FALSE(samples[name].is_null()) << "there is no sample of " << name;
  return samples[name];
}

// The least that makes a spec with this field valid.
Json base_for(std::string_view name) {
  Json base = Json::object({{"command", Strings{"test"}}});
  if (name == "ref" || name == "commit" || name == "tree") base.set("git", "g");
  if (name == "tool_args") base.set("tool", "drd");
  if (name == "alone" || name == "preceded_by") base.set("case", "A.b");
  return base;
}

Spec spec_with_sample(std::string_view name) {
  return parse_spec(base_for(name).set(name, sample_of(name)));
}

Strings fields_where(const std::function<bool(const SpecField&)>& condition) {
  Strings names;
  for (const SpecField& field : spec_fields()) {
    if (condition(field)) names.emplace_back(field.name);
  }
  return names;
}

TEST(SpecTable, OnlyFieldsThatLeaveARunAloneKeepItsIdentity) {
  const Strings same = fields_where([](const SpecField& field) {
    return identity_of(spec_with_sample(field.name), 0) == identity_of(parse_spec(base_for(field.name)), 0);
  });
  EXPECT_EQ(
      join(same, " "),
      "name runs on queue spread agent_wait max_parallel stop priority seed run_seed keep pins variants target "
      "as_saved same_build search control run_only setup_family harness fetching step_of shipped_from exclude git ref "
      "commit sources");
}

TEST(SpecTable, ADefaultThatIsSpeltOutIsTheSameTest) {
  const Spec spelt = parse_spec(Json::parse(R"({"command": ["test"], "timeout": "10m", "env": {}, "noise": false,
    "jit": [], "parameters": {"EMPTY": ""}, "variants": [{"name": "b", "clean_env": false}]})"));
  for (const int variant : {0, 1}) EXPECT_EQ(identity_of(spelt, variant), identity_of(parse_spec(base_for("")), 0));
}

TEST(SpecTable, ATriggerTokenChoosesOnlyHowOftenAndWhere) {
  const auto allowed = [](const std::function<Json(std::string_view)>& request) {
    return join(fields_where([&](const SpecField& field) { return field_beyond_target(request(field.name)).empty(); }),
                " ");
  };
  EXPECT_EQ(
      allowed([](auto name) { return Json().set(name, sample_of(name)); }),
      "name runs on queue spread agent_wait stop seed case variants target same_build setup_family timeout silence "
      "parameters alone shuffle");
  EXPECT_EQ(allowed([](auto name) { return Json().set("unset", name); }), "runs on spread stop run_seed setup_family");
  EXPECT_EQ(allowed([](auto name) { return Json().set("variants", Json::Array{Json().set(name, sample_of(name))}); }),
            "name parameters alone shuffle");
}

TEST(SpecTable, AnAgentMakesTheSameVariantsOfWhatItIsSent) {
  for (const SpecField& field : spec_fields()) {
    const Spec spec = spec_with_sample(field.name);
    const Json sent = spec_for_agents(spec);
    EXPECT_EQ(!sent[field.name].is_null(), field.audience == SpecField::Audience::for_agents) << field.name;
    EXPECT_EQ(with_hints(sent, hints_for_agents(spec))[field.name].is_null(),
              field.audience == SpecField::Audience::not_for_agents)
        << field.name;
    EXPECT_EQ(parse_spec(sent).variants, spec.variants) << field.name;
    EXPECT_EQ(abilities_lacking(abilities_needed(spec), {.abilities = own_abilities()}), Strings()) << field.name;
  }
}

TEST(SpecTable, AnAgentLearnsOfASearchOnlyItsCandidates) {
  const auto sent = [](const char* search) {
    return spec_for_agents(parse_spec(base_for("").set("search", Json::parse(search))))["search"];
  };
  EXPECT_EQ(sent(R"({"kind": "narrow", "group": "ab", "items": ["x"]})"),
            Json::parse(R"({"kind": "narrow", "items": ["x"]})"));
  EXPECT_EQ(sent(R"({"kind": "verify", "baseline": 1, "failures": 1, "runs": 2, "needed_runs": 9, "signatures": [],
                     "shares": {}})"),
            Json());
}

TEST(SpecTable, AVariantCanSwitchOffWhatItsBaselineNeeds) {
  const Spec spec = parse_spec(Json::parse(
      R"({"command": ["t"], "noise": true, "clean_env": false, "variants": [{"name": "b", "noise": false}]})"));
  EXPECT_EQ(parse_spec(spec_for_agents(spec)).variants, spec.variants);
  EXPECT_EQ(abilities_lacking(abilities_needed(spec), {.abilities = {"command", "name", "variants"}}),
            Strings{"noise"});
}

TEST(SpecTable, EveryFieldIsInTheApiAndHasAnOptionUnlessItIsWorkedOut) {
  const Json schemas = Json::parse(read_file("schema/openapi.json"))["components"]["schemas"];
  for (const SpecField& field : spec_fields()) {
    for (const std::string schema : {"Spec", "SpecInput", "Variant", "VariantInput"}) {
      const bool is_refused = schema == "SpecInput" && field.name == "control";
      const bool belongs = !is_refused && (schema.starts_with("Spec") || field.scope == SpecField::Scope::each_variant);
      EXPECT_EQ(!schemas[schema]["properties"][field.name].is_null(), belongs) << field.name << " in " << schema;
    }
  }
  const Strings without_option = fields_where([](const SpecField& field) {
    const auto sets_it = [&](const GrindOption& option) { return split(option.field, '.')[0] == field.name; };
    return std::none_of(grind_options().begin(), grind_options().end(), sets_it);
  });
  EXPECT_EQ(join(without_option, " "),
            "command run_seed pins as_saved search control setup_family harness fetching step_of shipped_from commit "
            "tree sources");
}

TEST(StoredSpec, LoadsWhateverTodaysRulesSay) {
  const Json stored = Json::parse(R"({"command": ["sh", "-c", "{{P}}"], "parameters": {"P": "x"}, "runs": 900000000,
    "on": "a &&", "ref": "-r", "tool_args": ["-q"], "retired": 1, "search": {"kind": "bisect", "values": ["a", "a"]},
    "variants": [{"name": "default", "cpus": 5000}]})");
  EXPECT_NE(test::refusal([&] { parse_spec(stored); }), "accepted");
  const Spec spec = load_spec(stored);
  EXPECT_EQ(spec.given, stored);
  EXPECT_EQ(spec.runs, 900'000'000);
  EXPECT_EQ(spec.search.values, (Strings{"a", "a"}));
  EXPECT_EQ(spec.variants.at(1).cpus, 5000);
  for (const char* label : {"a", "any"}) EXPECT_FALSE(spec.may_run_on({"m", {label}}));
}

}  // namespace
}  // namespace grinder
