#include "coordinator/cli/grind_options.hpp"

#include <array>

#include "schema/base/error.hpp"
#include "schema/model/ladders.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

using enum GrindOption::Kind;

// clang-format off
constexpr auto options = std::to_array<GrindOption>({
    {"-n,--runs", "N", integer, "runs", "Runs per variant (100; with a stop rule, 1,000,000; in a search, 10,000)"},
    {"--name", "NAME", text, "name", "What to list it under (the command)"},
    {"--on", "EXPR", text, "on", "Which agents, as a Jenkins label expression (any)"},
    {"--each", "", each, "spread", "N runs on every matching agent, not N in all"},
    {"--queue", "", flag, "queue", "Wait for a matching agent, even if none is known"},
    {"--agent-wait", "TIME", text, "agent_wait", "How long to wait for an absent agent (10m)"},
    {"--max-parallel", "N", integer, "max_parallel", "Most runs at once in the whole fleet"},
    {"--until-failures", "K", integer, "stop.failures", "Start no more runs after K failures"},
    {"--until-passes", "K", integer, "stop.passes", "Start no more runs after K passes"},
    {"--for", "TIME", text, "stop.seconds", "Start no more runs after this long"},
    {"--priority", "N", integer, "priority", "Higher goes first (0)"},
    {"--seed", "N", integer, "seed", "What the runs' seeds derive from (random)"},
    {"--report", "GLOB", list, "reports", "JUnit XML or TAP that a run writes; - is TAP on stdout"},
    {"--keep", "GLOB", list, "keep", "More files to keep from a failing run"},
    {"--fail-on", "RE", list, "fail_on", "Output that makes a run fail"},
    {"--require", "RE", list, "require", "Output without which a passing run is empty"},
    {"--allow-retries", "", flag, "allow_retries", "Count a failure that the test's own harness retried away as a pass"},
    {"--case", "NAME", text, "case", "Judge each run by this test case alone; the end of its name will do"},
    {"--alone", "", flag, "alone", "With --case: run only that case"},
    {"--preceded-by", "CASE", list, "preceded_by", "With --case: run only these cases, in this order, and then that one"},
    {"--shuffle", "", flag, "shuffle", "Run the cases in an order drawn from each run's seed"},
    {"--item", "LINE", list, "items", "A line of the file {{items}}"},
    {"--ladder", "JVM", ladder, "variants", "Variants from interpreter to full optimisation: hotspot, openj9"},
    {"--run-only", "NAME", list, "run_only", "Keep this variable from the set-up, so that another value needs no new one"},
    {"--vs", "NAME", next_variant, "variants", "Compare with a variant, which the options after it describe"},
    {"-j,--parallel", "N", integer, "parallel", "Most runs at once on one agent (its slots; here, the cores)"},
    {"--timeout", "TIME", text, "timeout", "Limit for one run: 90, 1.5s, 10m, 2h (10m)"},
    {"--silence", "TIME", text, "silence", "Limit on the time without output"},
    {"--env", "K=V", pairs, "env", "Set a variable"},
    {"--clean-env", "", flag, "clean_env", "Inherit no variable but PATH"},
    {"--before", "SCRIPT", text, "before", "Shell script to run before each run"},
    {"--after", "SCRIPT", text, "after", "Shell script to run after each run"},
    {"--wrap", "WORD", list, "wrap", "A word to put before the command"},
    {"--isolate-net", "", flag, "isolate_net", "Give each run a loopback of its own, and no other network"},
    {"--dir", "PATH", text, "dir", "Run in this existing directory on the agent"},
    {"--ship", "PATH", text, "ship", "Upload this file or directory; runs start in a copy"},
    {"--exclude", "GLOB", list, "exclude", "With --ship: leave these files out"},
    {"--git", "URL", text, "git", "Runs start in a checkout of this repository"},
    {"--ref", "REF", text, "ref", "The branch, tag or commit (HEAD)"},
    {"--download", "NAME=URL", pairs, "downloads", "An archive to unpack at NAME/"},
    {"--setup", "SCRIPT", text, "setup", "Shell script to run once in each workspace"},
    {"--shared", "", flag, "shared", "One workspace for all of an agent's slots"},
    {"--tool", "NAME", text, "tool", "Run under Valgrind: memcheck, helgrind, drd, cachegrind, callgrind"},
    {"--tool-arg", "ARG", list, "tool_args", "An argument for Valgrind, as --tool-arg=--suppressions=FILE"},
    {"--jit", "FLAG", list, "jit", "A JVM flag, as --jit=-Xint"},
    {"--cpus", "N", integer, "cpus", "Confine each run to N cores"},
    {"--noise", "", flag, "noise", "Compete with each run for its cores"},
    {"--chaos", "", flag_or_value, "chaos", "Provoke failures: each run draws conditions from all, or with --chaos=A,B from pauses, freeze, one-core, noise, heap, short-io, file-order, time-zone, clock, locale, hash-seed"},
    {"--pause-at", "PLACE", list, "pause_at", "Pause here in every run: a place that a failing run lists, a function, or FILE:LINE"},
    {"--until-decided", "", flag, "stop.decided", "Stop once every variant is known to differ from the baseline, or not"},
    {"--same-build", "", flag, "same_build", "On rerun and verify: the build is unchanged, though nothing pins it"},
    {"--target", "NAME", text, "target", "Start from this saved target"},
    {"--secret", "NAME", list, "secrets", "A variable from the agent's --secrets (here, the environment); masked"},
    {"-p,--parameter", "KEY=VALUE", pairs, "parameters", "Set a target's parameter"},
});
// clang-format on

Json value_of(const GrindOption& option, const std::string& typed) {
  switch (option.kind) {
    case flag: return true;
    case each: return "each";
    // CLI11 gives a bare flag as "true".
    case flag_or_value: return typed == "true" ? "all" : typed;
    case list: return Json::Array{typed};
    case ladder: return ladder_variants(typed);
    case next_variant: return Json::Array{Json::object({{"name", typed}})};
    case integer: return to_integer(trimmed(typed)) ? Json(to_integer(trimmed(typed))) : Json(typed);
    case pairs: {
      const size_t equals = typed.find('=');
      if (equals == std::string::npos)
        throw BadInput("", "expected " + std::string(option.value_name) + ", got \"" + typed + "\"");
      return Json::object({{typed.substr(0, equals), typed.substr(equals + 1)}});
    }
    case text: break;
  }
  return typed;
}

bool replaces_a_value(const Json& fields, const Json& field) {
  const auto& [name, value] = field.members()[0];
  if (value.as<Json::Object>() != nullptr) return replaces_a_value(fields[name], value);
  return value.as<Json::Array>() == nullptr && !fields[name].is_null() && fields[name] != value;
}

Json field_from(const GivenOption& given) {
  const auto path = split(given.option->field, '.');
  try {
    Json value = value_of(*given.option, given.value);
    if (path.size() == 2) value = Json::object({{std::string(path[1]), value}});
    Json field = Json::object({{std::string(path[0]), value}});
    // A path to ship becomes a hash only once it is uploaded.
    // A target ignores parameters that it does not know, whatever their names.
    return given.option->field == "ship" || given.option->field == "parameters" ? field : checked_fields(field);
  } catch (const BadInput& error) {
    throw BadInput(given.option->long_name(), error.problem());
  }
}

// Unlike a rerun's changes, two sources on one command line are a mistake. The spec's own check says so.
void add(Json& fields, const Json& field) {
  const auto& [name, value] = field.members()[0];
  const Json old = fields[name].is_null() ? Json::object() : Json::object({{name, fields[name]}});
  fields.set(name, with_changes(old, field)[name]);
}

}  // namespace

std::string GrindOption::long_name() const {
  return std::string(split(names, ',').back());
}

// A variant's name is given by --vs, so --name is always the grind's.
bool GrindOption::is_per_variant() const {
  if (kind == next_variant || field == "name") return kind == next_variant;
  return spec_field(split(field, '.')[0])->scope == SpecField::Scope::each_variant;
}

std::span<const GrindOption> grind_options() {
  return options;
}

Json fields_from(const std::vector<GivenOption>& options) {
  Json fields = Json::object();
  Json::Array variants;
  for (const GivenOption& given : options) {
    const Json field = field_from(given);
    if (given.option->kind == next_variant) {
      variants.push_back(field["variants"].items()[0]);
    } else if (!given.option->is_per_variant() && !variants.empty() && replaces_a_value(fields, field)) {
      throw BadInput(given.option->long_name(), "it sets the whole grind, not one variant, and is given already");
    } else {
      add(given.option->is_per_variant() && !variants.empty() ? variants.back() : fields, field);
    }
  }
  // A ladder has put its variants there already.
  variants.insert(variants.begin(), fields["variants"].items().begin(), fields["variants"].items().end());
  if (!variants.empty()) fields.set("variants", variants);
  return fields;
}

}  // namespace grinder
