#include "schema/model/spec.hpp"

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/model/seeds.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// Reads the fields of one scope. Only the variant is changed by those of a variant.
void read_fields(const Json& fields, SpecField::Scope scope, Spec& spec, Variant& variant) {
  for (const auto& [name, value] : fields.members()) {
    const SpecField* field = spec_field(name);
    if (field != nullptr && field->scope == scope && field->read != nullptr) field->read(value, spec, variant);
  }
}

void fill_in_parameters(WorkspaceSpec& workspace, const Parameters& parameters) {
  for (std::string* text : {&workspace.dir, &workspace.git, &workspace.ref}) *text = with_parameters(*text, parameters);
  for (auto& [name, url] : workspace.downloads) url = with_parameters(url, parameters);
  // A download whose parameter is unset is left out.
  std::erase_if(workspace.downloads, [](const auto& download) { return download.second.empty(); });
}

Variant variant_from(const Json& fields, Spec& spec) {
  Variant variant;
  read_fields(fields, SpecField::Scope::each_variant, spec, variant);
  fill_in_parameters(variant.workspace, variant.parameters);
  for (const auto& [name, pin] : variables_of_sources(fields["sources"])) variant.env[name] = pin;
  variant.workspace.shared = variant.workspace.shared || !fields["dir"].is_null();
  return variant;
}

LabelExpression placement_from(const std::string& on) {
  try {
    return on.empty() ? LabelExpression() : LabelExpression::parse(on);
  } catch (const BadInput&) {
    // Only a stored spec gets here. To guess at what it meant could send its runs to the wrong machines.
    return LabelExpression::nobody();
  }
}

void check_variant(const Variant& variant, const Json& fields) {
  check_no_parameter_in_shell_text(fields, variant.parameters);
  for (const char* name : {"ref", "commit", "tree"}) {
    if (fields["git"].is_null() && !fields[name].is_null())
      throw BadInput(name, "it needs a repository; add --git URL, or --git . for this one");
  }
  if (!fields["dir"].is_null() && !fields["downloads"].members().empty()) {
    throw BadInput("downloads", "they are not unpacked into an existing dir; use ship or git instead of dir");
  }
  // These reach git as arguments, so a parameter must not make them look like options.
  if (variant.workspace.git.starts_with('-')) throw BadInput("git", "it cannot start with a dash");
  if (variant.workspace.ref.starts_with('-')) throw BadInput("ref", "it cannot start with a dash");
}

void check_tool_arguments(const Spec& spec) {
  const auto lacks_tool = [](const Variant& variant) { return variant.tool.empty(); };
  for (const Variant& variant : spec.variants) {
    // The baseline may hold arguments for the tools of its variants.
    const bool are_own = variant.tool_args.size() > spec.variants[0].tool_args.size();
    if (!variant.tool_args.empty() && lacks_tool(variant) &&
        (are_own || std::all_of(spec.variants.begin(), spec.variants.end(), lacks_tool))) {
      throw BadInput("tool_args", "they need a tool to go to, such as --tool memcheck");
    }
  }
}

void check_case(const Spec& spec) {
  for (const Variant& variant : spec.variants) {
    if (spec.test_case.empty() && (variant.alone || !variant.preceded_by.empty()))
      throw BadInput(variant.alone ? "alone" : "preceded_by", "it needs a test case; add --case NAME");
    if (variant.alone && !variant.preceded_by.empty())
      throw BadInput("alone", "a case does not run alone if it is preceded by others");
  }
  if (spec.search.over_cases && spec.test_case.empty()) throw BadInput("case", "it is missing");
}

void check_search(const Spec& spec) {
  const WorkspaceSpec& workspace = spec.variants[0].workspace;
  if (spec.stop.decided && spec.variants.size() == 1)
    throw BadInput("stop.decided", "it needs a variant to decide about; add --vs");
  if (spec.search.kind != Search::Kind::none && spec.variants.size() > 1)
    throw BadInput("variants", "verify, bisect and narrow run one variant");
  if (spec.search.chooses_runs() && spec.each) throw BadInput("spread", "a search chooses its own agents");
  if (spec.search.over_commits && workspace.git.empty())
    throw BadInput("git", "a bisection of commits needs the repository");
  if (spec.builds_each_value() && !workspace.dir.empty() && workspace.dir.find("{{value}}") == std::string::npos) {
    throw BadInput("setup", "one directory cannot be set up for several values at once; use --ship, or --before");
  }
}

}  // namespace

// With a PATH of its own it may bring its own Valgrind.
bool Variant::finds_its_tool_on(const Machine& machine) const {
  return tool.empty() || env.contains("PATH") ||
         std::find(machine.tools.begin(), machine.tools.end(), "valgrind") != machine.tools.end();
}

bool Spec::builds_each_value() const {
  const WorkspaceSpec& workspace = variants[0].workspace;
  const auto has_value = [](const auto& download) { return download.second.find("{{value}}") != std::string::npos; };
  return search.kind == Search::Kind::bisect &&
         (search.over_commits || workspace.dir.find("{{value}}") != std::string::npos ||
          workspace.setup.find("GRINDER_VALUE") != std::string::npos ||
          std::any_of(workspace.downloads.begin(), workspace.downloads.end(), has_value));
}

Json Spec::fields_of_variant(size_t variant) const {
  return as_seen_by(given, variant == 0 ? Json::object() : given["variants"].items().at(variant - 1));
}

std::string Spec::name_of_variant(int variant) const {
  return is_control(variant) ? std::string(control_name) : variants.at(variant).name;
}

int64_t Spec::seed_for(int64_t round) const {
  if (!search.seeds) return run_seed ? *run_seed : seed_of_round(seed, round);
  // No other grind has so many rounds, so these seeds are fresh even if the baseline had the same --seed.
  return round <= search.replayed_rounds() ? (*search.seeds)[round - 1] : seed_of_round(seed, max_runs + round);
}

bool Spec::runs_in_blocks() const {
  return std::any_of(variants.begin(), variants.end(), [&](const Variant& variant) {
    return variant.parallel != variants[0].parallel || variant.noise != variants[0].noise;
  });
}

Spec load_spec(Json stored) {
  Spec spec{.given = std::move(stored)};
  const Json& given = spec.given;
  Variant unused;
  read_fields(given, SpecField::Scope::whole_grind, spec, unused);
  spec.name = given["name"].is_null() ? shortened(shell_words(spec.command), 1000) : given["name"].text();
  spec.placement = placement_from(spec.on);
  if (given["runs"].is_null()) {
    spec.runs = spec.search.kind != Search::Kind::none ? default_search_runs
                : spec.stop.any()                      ? default_runs_with_stop_rule
                                                       : default_runs;
  }
  spec.variants.push_back(variant_from(given, spec));
  spec.variants[0].name = baseline_name;
  for (const Json& own : given["variants"].items()) {
    spec.variants.push_back(variant_from(as_seen_by(given, own), spec));
    spec.variants.back().inherits_timeout = own["timeout"].is_null();
    spec.variants.back().inherits_silence = own["silence"].is_null();
  }
  return spec;
}

Spec parse_spec(const Json& document) {
  Spec spec = load_spec(checked_fields(document));
  if (spec.command.empty()) throw BadInput("command", "it is missing");
  for (size_t index = 0; index < spec.variants.size(); ++index)
    check_variant(spec.variants[index], spec.fields_of_variant(index));
  check_search(spec);
  check_case(spec);
  check_tool_arguments(spec);
  if (spec.runs * static_cast<int64_t>(spec.variants.size()) > max_runs) {
    throw BadInput("runs", "the limit is " + with_commas(max_runs) + " runs in all variants together");
  }
  return spec;
}

Spec with_control_as_variant(Spec spec) {
  if (!spec.control) return spec;
  spec.variants.push_back(spec.control->variants[0]);
  spec.variants.back().name = control_name;
  return spec;
}

std::map<std::string, std::string> variables_of_sources(const Json& sources) {
  std::map<std::string, std::string> variables;
  for (const auto& [name, source] : sources.members())
    variables[std::string(source_variable_prefix) + name] = source["pin"].text();
  return variables;
}

Json with_defaults(const Spec& spec) {
  Json shown = Json::object({{"command", spec.command},
                             {"name", spec.name},
                             {"runs", spec.runs},
                             {"spread", "even"},
                             {"agent_wait", default_agent_wait},
                             {"priority", 0},
                             {"timeout", default_timeout}});
  for (const auto& [name, value] : spec.given.members()) shown.set(name, value);
  return shown;
}

}  // namespace grinder
