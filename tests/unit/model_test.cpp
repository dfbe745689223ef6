#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "schema/base/bytes.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/messages.hpp"
#include "schema/model/placeholders.hpp"
#include "schema/model/result_limits.hpp"
#include "schema/model/seeds.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

using test::refusal;
using testing::HasSubstr;
using testing::StartsWith;

Spec spec_with(const std::string& fields) {
  return parse_spec(Json::parse(R"({"command": ["t"], )" + fields + "}"));
}

TEST(Json, RefusesWhatItCannotReadExactly) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{\n \"a\": }", "line 2, column 7"},
      {R"({"a": 1, "a": 2})", "\"a\" appears twice"},
      {std::string(1 << 20, '['), "nested more than 32 deep"},
      {"\"\xff\"", "invalid JSON"},
      {std::string("{}\0{", 4), "not UTF-8"},
      {std::string("\xff\xfe{\0}\0", 6), "not UTF-8"},
      {"", "empty"}};
  for (const auto& refused : cases)
    EXPECT_THAT(refusal([&] { Json::parse(refused.first); }), HasSubstr(refused.second));
  EXPECT_EQ(Json::parse("\xef\xbb\xbf{\r\n\"a\": 1}\r\n")["a"].integer(), 1);
}

TEST(Json, NestedContainersKeepTheirOwnContents) {
  const std::string text = R"({"a":[1,[],{},[2,{"a":3,"bb":[4]}],5],"b":{"a":{"a":null}},"c":"d"})";
  EXPECT_EQ(Json::parse(text).dump(), text);
  EXPECT_THAT(refusal([] { Json::parse(R"({"x": [{"ab": 1, "c": {}, "ab": 2}]})"); }), HasSubstr("\"ab\" appears"));
}

TEST(Field, KnowsItsPathAmongEqualValuesAndWhenAbsent) {
  const Json json = Json::parse(R"({"a": [{"b": 1}, {"b": 1, "c": null, "d": {}}], "b": 1})");
  const Field second = Field(json)["a"].items()[1];
  EXPECT_EQ(second["b"].path(), "a[1].b");
  EXPECT_EQ(second["c"].path(), "a[1].c");
  EXPECT_EQ(second["d"]["absent"].path(), "a[1].d.absent");
  EXPECT_EQ(Field(json, "spec")["b"].path(), "spec.b");
  EXPECT_EQ(Field(json)["absent"].path(), "absent");
}

RC_GTEST_PROP(Json, AnyBytesAreWrittenAsJsonThatReadsBack, (const std::string& bytes)) {
  RC_ASSERT(Json::parse(Json(bytes).dump()).text() == valid_utf8(bytes));
}

RC_GTEST_PROP(Text, PrintableTextHoldsNoControlCharacter, (const std::string& bytes)) {
  for (const char c : printable(bytes + "\x1b]0;title\a\xc2\x9b")) RC_ASSERT(static_cast<unsigned char>(c) >= ' ');
  RC_ASSERT(printable(bytes + " \xc2\x9b").find("\xc2\x9b") == std::string::npos);
}

RC_GTEST_PROP(Bytes, SurviveCompressionAndBase64, (const std::string& bytes)) {
  RC_ASSERT(decompress(from_base64(to_base64(compress(bytes))), bytes.size()) == bytes);
  RC_ASSERT(from_base64(to_base64(bytes)) == bytes);
}

TEST(LabelExpression, AgreesWithJenkinsGrammar) {
  const std::string table = read_file(test::fixture("label-cases.tsv"));
  int cases = 0;
  for (const std::string_view line : split(table, '\n')) {
    const auto columns = split(line, '\t');
    if (columns.size() != 3) continue;
    const auto labels = split(columns[1], ';');
    std::string result = "error";
    refusal([&] {
      result = LabelExpression::parse(columns[0]).matches({"agent", {labels.begin(), labels.end()}}) ? "true" : "false";
    });
    EXPECT_EQ(result, columns[2]) << line;
    ++cases;
  }
  EXPECT_EQ(cases, 36);
}

TEST(LabelExpression, NamesThePositionAndItsLimits) {
  const auto problem = [](const std::string& text) { return refusal([&] { LabelExpression::parse(text); }); };
  EXPECT_THAT(problem("ub18 && (s390x"), HasSubstr("closing parenthesis at position 15"));
  EXPECT_THAT(problem("ub18 & s390x"), HasSubstr("position 6"));
  EXPECT_EQ(problem(std::string(64, '(') + "a" + std::string(64, ')')), "accepted");
  EXPECT_THAT(problem(std::string(65, '(') + "a" + std::string(65, ')')), HasSubstr("64 deep"));
  EXPECT_THAT(test::refusal([] { check_typed_expression(std::string(4097, 'a')); }), HasSubstr("4 KiB"));
}

RC_GTEST_PROP(LabelExpression, AQuotedNameSelectsThatAgentAlone, ()) {
  const auto name =
      *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab-<>&|!() \"'\\"))));
  const LabelExpression expression = LabelExpression::parse(quote_label(name) + " || " + quote_label(name));
  RC_ASSERT(expression.matches({name}));
  RC_ASSERT(!expression.matches({name + "a"}));
}

TEST(Size, ReadsWhatPeopleTypeAndNothingElse) {
  for (const auto& [text, bytes] :
       {std::pair("1.5GiB", int64_t{3} << 29), {" 10 gb ", int64_t{10} << 30}, {"0.5k", 512}, {"7", 7}})
    EXPECT_EQ(parse_size(text), bytes) << text;
  for (const char* text : {"", "GiB", "1.5", "1,5GiB", "1.2.3k", "-1k", "1e3", "9999999999T"})
    EXPECT_FALSE(parse_size(text)) << text;
}

RC_GTEST_PROP(Result, IsCutDownUntilTheCoordinatorTakesItAndKeepsItsOutcome, ()) {
  RunResult result = result_of(Outcome::fail, "exit 1");
  for (int warning = *rc::gen::inRange(0, 300); warning > 0; --warning)
    result.judgement.warnings.push_back(std::to_string(warning));
  result.judgement.cases = {{"case", *rc::gen::element<int64_t>(1, -1, INT64_MAX)}};
  if (*rc::gen::arbitrary<bool>()) result.profile.emplace();
  make_acceptable(result);
  const RunResult received = parse_result(Field(Json::parse(encode(result))));
  RC_ASSERT(received.judgement.outcome == Outcome::fail);
  RC_ASSERT(result.judgement.warnings.size() <= size_t{100});
  RC_ASSERT(!received.judgement.cases.empty() ||
            received.judgement.warnings.at(0).find("left out") != std::string::npos);
}

TEST(Duration, ReadsWhatPeopleTypeAndNothingElse) {
  for (const auto& [text, seconds] :
       {std::pair("90", 90.0), {"1.5s", 1.5}, {"10m", 600}, {"2H", 7200}, {"250ms", 0.25}, {" 1h 30m ", 5400}}) {
    EXPECT_EQ(parse_duration(text), seconds) << text;
  }
  for (const char* text : {"", "s", "-1", "1x", "1,5s", "1.2.3", "1m30", "1s1m", "nan", "1e3"})
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

TEST(Seeds, HaveNineDigitsAndNeverRepeatWithinAGrind) {
  std::set<int64_t> seeds;
  for (int64_t round = 1; round <= 70'000; ++round) seeds.insert(seed_of_round(7, round));
  EXPECT_EQ(seeds.size(), 70'000);
  EXPECT_GE(*seeds.begin(), lowest_run_seed);
  EXPECT_LE(*seeds.rbegin(), highest_run_seed);
  EXPECT_NE(seed_of_round(7, 1), seed_of_round(8, 1));
}

TEST(Placeholders, OthersStayAndValuesAreNotSearchedAgain) {
  const Machine machine{"m", {"arch=s390x", "odd={{label:arch}}"}};
  EXPECT_EQ(expand_labels("{{.Id}} {{{label:arch}}} {{label:odd}} }}{{", machine),
            "{{.Id}} {s390x} {{label:arch}} }}{{");
  EXPECT_THAT(refusal([&] { expand_labels("{{label:os}}", machine); }), HasSubstr("m has no label os="));
}

TEST(Spec, ARefusalNamesTheField) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("runs": -5)", "runs: expected a whole number"},
      {R"("runs": 1.5)", "runs: expected"},
      {R"("rusn": 5)", "rusn: unknown field"},
      {R"("timeout": "soon")", "timeout: expected a time"},
      {R"("env": {"A": 1})", "env.A: expected text"},
      {R"("env": {"A": "\u0000"})", "env.A: contains a NUL"},
      {R"("stop": {"failure": 1})", "stop.failure: unknown field"},
      {R"("variants": [{"name": "a"}, {"name": "b", "runs": 3}])", "variants[1].runs: it sets the whole grind"},
      {R"("variants": [{"name": "default"}])", "variants[0].name: "},
      {R"("variants": [{"name": "a"}], "runs": 100000000)", "runs: the limit"},
      {R"("dir": "/a", "git": "/b")", "git: runs start in one place"},
      {R"("ref": "main")", "ref: it needs a repository"},
      {R"("tool_args": ["-q"])", "tool_args: they need a tool"},
      {R"("secrets": ["../KEY"])", "secrets: a name has letters"},
      {R"("parameters": {"seed": "1"})", "parameters.seed: grinder sets this itself"},
      {R"("parameters": {"A": "x"}, "setup": "echo {{A}}")", "setup: a parameter is never pasted"},
      {R"("parameters": {"A": "x"}, "wrap": ["env", "/bin/bash", "-o", "pipefail", "-ec", "{{A}}"])",
       "command: a parameter is never pasted"},
      {R"("parameters": {"A": "--upload-pack=x"}, "git": "{{A}}")", "git: it cannot start with a dash"}};
  for (const auto& refused : cases) EXPECT_THAT(refusal([&] { spec_with(refused.first); }), StartsWith(refused.second));
}

TEST(Spec, AVariantInheritsAndAdds) {
  const Spec spec =
      spec_with(R"("timeout": "1m", "env": {"A": "1"}, "jit": ["-Xa"], "wrap": ["nice"], "git": "/r", "commit": "c",
      "variants": [{"name": "v", "env": {"B": "2"}, "jit": ["-Xb"], "wrap": ["time"], "ref": "fix"}, {"name": "w", "timeout": 5, "dir": "/d"}])");
  const Variant& v = spec.variants[1];
  EXPECT_EQ(v.env, (std::map<std::string, std::string>{{"A", "1"}, {"B", "2"}}));
  EXPECT_EQ(v.jit, (Strings{"-Xa", "-Xb"}));
  EXPECT_EQ(v.wrap, Strings{"time"});
  EXPECT_EQ(v.timeout, 60);
  EXPECT_TRUE(v.inherits_timeout);
  EXPECT_EQ(v.workspace, (WorkspaceSpec{.git = "/r", .ref = "fix"}));
  EXPECT_FALSE(spec.variants[2].inherits_timeout);
  EXPECT_EQ(spec.variants[2].workspace, (WorkspaceSpec{.dir = "/d", .shared = true}));
}

TEST(Rerun, ReplacesMergesAppendsAndUnsets) {
  const Spec old = spec_with(
      R"("on": "a", "runs": 5, "seed": 1, "env": {"A": "1", "B": "2"}, "keep": ["x"], "variants": [{"name": "v", "jit": ["-Xa"]}])");
  const Json changed = rerun_of(
      old.given, Json::parse(R"({"runs": 9, "env": {"A": "3"}, "keep": ["y"], "command": ["u"], "unset": ["env.B"],
      "variants": [{"name": "v", "jit": ["-Xb"]}, {"name": "w"}]})"));
  EXPECT_EQ(changed.dump(), R"({"command":["u"],"on":"a","runs":9,"env":{"A":"3"},"keep":["x","y"],)"
                            R"("variants":[{"name":"v","jit":["-Xa","-Xb"]},{"name":"w"}]})");
  EXPECT_THAT(refusal([&] { rerun_of(old.given, Json::parse(R"({"unset": ["env.C"]})")); }),
              HasSubstr("env has no \"C\""));
}

TEST(Rerun, ADefaultFollowsTheStopRules) {
  const Json with_rule = rerun_of(spec_with(R"("on": "a")").given, Json::parse(R"({"stop": {"seconds": "1h"}})"));
  EXPECT_EQ(parse_spec(with_rule).runs, 1'000'000);
  EXPECT_EQ(parse_spec(rerun_of(with_rule, Json::parse(R"({"unset": "stop"})"))).runs, 100);
}

RC_GTEST_PROP(Messages, ADamagedOneIsReadOrRefusedAndNothingWorse, ()) {
  RunResult result = result_of(Outcome::fail, "exit 1");
  result.judgement.cases = {{"a.b", 1, 2, 3, 0}};
  result.packed_log = compress("output");
  const std::string whole = encode(AgentMessage(Reports{3, {{{7, 1, 1}, result}, {{7, 2, 1}, std::nullopt}}}));
  const Reports read = std::get<Reports>(parse_agent_message(whole));
  RC_ASSERT(read.items[0].result->packed_log == result.packed_log);
  RC_ASSERT(!read.items[1].result);

  std::string damaged = whole;
  damaged[*rc::gen::inRange<size_t>(0, whole.size())] = *rc::gen::elementOf(std::string("-0\"[]{}:,x"));
  const std::string problem = refusal([&] { parse_agent_message(damaged); });
  RC_ASSERT(problem == "accepted" || problem.find(": ") != std::string::npos);
}

}  // namespace
}  // namespace grinder
