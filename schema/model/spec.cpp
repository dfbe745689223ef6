#include "schema/model/spec.hpp"

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/model/seeds.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

constexpr int64_t default_runs = 100;
constexpr int64_t default_runs_with_stop_rule = 1'000'000;
constexpr int64_t default_timeout = 600;
constexpr int64_t default_agent_wait = 600;

template <class Number>
std::optional<Number> number_in(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(static_cast<Number>(json.number()));
}

Strings texts_in(const Json& json) {
  return json.is_null() ? Strings() : Field(json).texts();
}

std::map<std::string, std::string> map_in(const Json& json) {
  return json.is_null() ? std::map<std::string, std::string>() : Field(json).text_map();
}

std::string blob_in(const Json& json) {
  return json.is_null() ? "" : json.text().substr(blob_prefix.size());
}

// It reaches git as an argument, so a parameter must not make it look like an option.
std::string git_word(const Json& fields, const char* name, const Parameters& parameters) {
  std::string word = with_parameters(fields[name].text(), parameters);
  if (word.starts_with('-')) throw BadInput(name, "it cannot start with a dash");
  return word;
}

WorkspaceSpec workspace_from(const Json& fields, const Parameters& parameters) {
  std::map<std::string, std::string> downloads = map_in(fields["downloads"]);
  for (auto& [name, url] : downloads) url = with_parameters(url, parameters);
  // A download whose parameter is unset is left out.
  std::erase_if(downloads, [](const auto& download) { return download.second.empty(); });
  for (const char* name : {"ref", "commit", "tree"}) {
    if (fields["git"].is_null() && !fields[name].is_null()) throw BadInput(name, "it needs a repository, in git");
  }
  if (!fields["dir"].is_null() && !fields["downloads"].members().empty()) {
    throw BadInput("downloads", "they are not unpacked into an existing dir; use ship or git instead of dir");
  }
  return {.dir = with_parameters(fields["dir"].text(), parameters),
          .blob = blob_in(fields["git"].is_null() ? fields["ship"] : fields["tree"]),
          .git = git_word(fields, "git", parameters),
          .ref = git_word(fields, "ref", parameters),
          .commit = fields["commit"].text(),
          .downloads = std::move(downloads),
          .setup = fields["setup"].text(),
          .shared = fields["shared"].flag() || !fields["dir"].is_null()};
}

Variant variant_from(std::string_view name, const Json& fields) {
  const Parameters parameters = map_in(fields["parameters"]);
  check_no_parameter_in_shell_text(fields, parameters);
  return {.name = std::string(name),
          .parallel = number_in<int>(fields["parallel"]),
          .timeout = number_in<Seconds>(fields["timeout"]).value_or(default_timeout),
          .silence = number_in<Seconds>(fields["silence"]),
          .env = map_in(fields["env"]),
          .clean_env = fields["clean_env"].flag(),
          .isolate_net = fields["isolate_net"].flag(),
          .before = fields["before"].text(),
          .after = fields["after"].text(),
          .wrap = texts_in(fields["wrap"]),
          .workspace = workspace_from(fields, parameters),
          .tool = fields["tool"].text(),
          .tool_args = texts_in(fields["tool_args"]),
          .jit = texts_in(fields["jit"]),
          .cpus = number_in<int>(fields["cpus"]),
          .noise = fields["noise"].flag(),
          .parameters = parameters};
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
bool Variant::can_run_on(const Machine& machine) const {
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

int64_t Spec::seed_for(int64_t round) const {
  return run_seed ? *run_seed : seed_of_round(seed, round);
}

bool Spec::runs_in_blocks() const {
  return std::any_of(variants.begin(), variants.end(), [&](const Variant& variant) {
    return variant.parallel != variants[0].parallel || variant.noise != variants[0].noise;
  });
}

Spec parse_spec(const Json& document) {
  Spec spec;
  spec.given = checked_fields(document);
  const Json& given = spec.given;
  if (given["command"].is_null()) throw BadInput("command", "it is missing");
  spec.command = texts_in(given["command"]);
  spec.name = given["name"].is_null() ? shortened(shell_words(spec.command), 1000) : given["name"].text();
  spec.stop = {number_in<int64_t>(given["stop"]["failures"]), number_in<int64_t>(given["stop"]["passes"]),
               number_in<Seconds>(given["stop"]["seconds"]), given["stop"]["decided"].flag()};
  spec.search = parse_search(Field(given)["search"]);
  spec.runs = number_in<int64_t>(given["runs"])
                  .value_or(spec.search.kind != Search::Kind::none ? default_search_runs
                            : spec.stop.any()                      ? default_runs_with_stop_rule
                                                                   : default_runs);
  spec.on = given["on"].text();
  if (!spec.on.empty()) spec.placement = LabelExpression::parse(spec.on);
  spec.queue = given["queue"].flag();
  spec.each = given["spread"].text() == "each";
  spec.agent_wait = number_in<Seconds>(given["agent_wait"]).value_or(default_agent_wait);
  spec.max_parallel = number_in<int64_t>(given["max_parallel"]);
  spec.priority = given["priority"].integer();
  spec.seed = given["seed"].integer();
  spec.run_seed = number_in<int64_t>(given["run_seed"]);
  spec.target = given["target"].text();
  spec.as_saved = given["as_saved"].flag();
  spec.secrets = texts_in(given["secrets"]);
  spec.reports = texts_in(given["reports"]);
  spec.keep = texts_in(given["keep"]);
  spec.fail_on = texts_in(given["fail_on"]);
  spec.require = texts_in(given["require"]);
  for (const auto& [url, blob] : given["pins"].members()) spec.pins[url] = blob_in(blob);

  spec.variants.push_back(variant_from(baseline_name, given));
  for (const Json& own : given["variants"].items()) {
    spec.variants.push_back(variant_from(own["name"].text(), as_seen_by(given, own)));
    spec.variants.back().inherits_timeout = own["timeout"].is_null();
    spec.variants.back().inherits_silence = own["silence"].is_null();
  }
  check_search(spec);
  const auto lacks_tool = [](const Variant& variant) { return variant.tool.empty(); };
  for (const Variant& variant : spec.variants) {
    // The baseline may hold arguments for the tools of its variants.
    const bool are_own = variant.tool_args.size() > spec.variants[0].tool_args.size();
    if (!variant.tool_args.empty() && lacks_tool(variant) &&
        (are_own || std::all_of(spec.variants.begin(), spec.variants.end(), lacks_tool))) {
      throw BadInput("tool_args", "they need a tool");
    }
  }
  if (spec.runs * static_cast<int64_t>(spec.variants.size()) > max_runs) {
    throw BadInput("runs", "the limit is " + with_commas(max_runs) + " runs in all variants together");
  }
  return spec;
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
