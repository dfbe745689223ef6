#include "coordinator/targets/grinder_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

class Given {
 public:
  Given(const Parameters& parameters, Strings& warnings) : parameters_(parameters), warnings_(warnings) {}

  std::string text(const std::string& name) const {
    return parameters_.contains(name) ? std::string(trimmed(parameters_.at(name))) : "";
  }

  [[noreturn]] void expected(const std::string& name, const std::string& what) const {
    throw BadInput(name, fmt::format("expected {}, got \"{}\"", what, shortened(text(name), 100)));
  }

  std::optional<int64_t> count(const std::string& name) const {
    if (text(name).empty()) return std::nullopt;
    const int64_t number = to_integer(text(name)).value_or(0);
    if (number < 1 || number > max_runs) expected(name, "a whole number from 1 to " + with_commas(max_runs));
    return number;
  }

  // As in Jenkins, only "true" is true.
  bool flag(const std::string& name) const {
    const std::string word = lower_case(text(name));
    if (!word.empty() && word != "true" && word != "false")
      warn(name + " is neither true nor false, and counts as false");
    return word == "true";
  }

  // Jenkins takes off quotes that stand round the whole text.
  std::string expression(const std::string& name) const {
    std::string typed = text(name);
    const bool is_quoted =
        typed.size() > 2 && (typed[0] == '"' || typed[0] == '\'') && typed.find(typed[0], 1) == typed.size() - 1;
    if (is_quoted) typed = typed.substr(1, typed.size() - 2);
    try {
      if (!typed.empty()) LabelExpression::parse(typed);
    } catch (const BadInput& error) {
      if (!is_quoted) throw BadInput(name, error.what());
      return quote_label(typed);
    }
    return typed;
  }

  void warn(std::string warning) const { warnings_.push_back(std::move(warning)); }

 private:
  const Parameters& parameters_;
  Strings& warnings_;
};

Strings all_platforms(const Given& given, const std::string& ending) {
  Strings names = {"ppc64_aix",
                   "ppc64le_linux",
                   "s390x_linux",
                   "x86-64_linux",
                   "x86-64_mac",
                   "x86-64_windows",
                   given.text("JDK_VERSION") == "8" ? "x86-32_windows" : "aarch64_linux"};
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(ending); });
  return names;
}

// One for each platform that is named.
Strings platform_expressions(const Given& given, const Platforms& platforms) {
  const std::string typed = lower_case(given.text("PLATFORM"));
  std::set<std::string> names;
  for (const std::string_view part : split(typed, ',')) {
    const std::string name(trimmed(part));
    const Strings group = !platforms.contains(name) && (name == "all" || name.starts_with("all_"))
                              ? all_platforms(given, name.substr(3))
                              : Strings();
    names.insert(group.begin(), group.end());
    if (group.empty() && !name.empty()) names.insert(name);
  }
  Strings expressions;
  for (const std::string& name : names) {
    if (!platforms.contains(name)) {
      Strings known;
      for (const auto& platform : platforms) known.push_back(platform.first);
      throw BadInput("PLATFORM", fmt::format("there is no platform \"{}\". They are {}", shortened(name, 100),
                                             list_some(known, 60)));
    }
    expressions.push_back(platforms.at(name));
  }
  return expressions;
}

// Returns how many platforms the runs are for.
int64_t apply_placement(Json& spec, const Given& given, const Platforms& platforms) {
  const Strings expressions = platform_expressions(given, platforms);
  std::string on = given.expression("LABEL");
  const bool fans_out = on.empty() && expressions.size() > 1;
  if (fans_out) {
    on = "(" + join(expressions, ") || (") + ")";
    given.warn(fmt::format(
        "the runs for {} platforms are shared among all their agents; a platform that has none gets no runs",
        expressions.size()));
  }
  if (on.empty()) on = expressions.empty() ? spec["on"].text() : expressions[0];
  if (const std::string addition = given.expression("LABEL_ADDITION"); !addition.empty())
    on = on.empty() ? addition : fmt::format("({}) && ({})", on, addition);
  if (!on.empty()) spec.set("on", on);
  return fans_out ? std::ssize(expressions) : 1;
}

int64_t machines_multiplier(const Given& given) {
  constexpr int64_t most_machines = 20;
  const std::string mode = lower_case(given.text("PARALLEL"));
  const int64_t machines = given.count("NUM_MACHINES").value_or(1);
  if (mode == "nodesbyiterations") {
    if (machines > most_machines) given.warn("NUM_MACHINES counts as 20, the most that the Grinder job allows");
    return std::min(machines, most_machines);
  }
  if (!mode.empty() && mode != "none" && mode != "dynamic")
    given.expected("PARALLEL", "None, NodesByIterations or Dynamic");
  if (mode == "dynamic")
    given.warn("PARALLEL=Dynamic does not split the test list here; whole runs are shared among the agents");
  return 1;
}

// Only the Grinder target has these. Returns how many runs stand for each of ITERATIONS: TKG's own loop would report
// several passes as one result, which gives no rate.
int64_t apply_aqavit_parameters(Json& spec, const Given& given) {
  std::string on = spec["on"].text();
  const std::string role = "ci.role.test ";
  for (size_t at = 0; given.text("TEST_FLAG") == "FIPS140_2" && given.text("LABEL").empty() &&
                      (at = on.find(role, at)) != std::string::npos;)
    on.replace(at, role.size(), "ci.role.test.fips ");
  if (given.flag("DOCKER_REQUIRED")) on = on.empty() ? "sw.tool.docker" : "(" + on + ") && sw.tool.docker";
  if (!on.empty()) spec.set("on", on);
  if (const std::string minutes = given.text("ACTIVE_NODE_TIMEOUT"); !minutes.empty()) {
    const int64_t number = to_integer(minutes).value_or(-1);
    if (number < 0 || number > 100'000) given.expected("ACTIVE_NODE_TIMEOUT", "a whole number of minutes");
    spec.set("agent_wait", number * 60);
  }
  return given.count("TKG_ITERATIONS").value_or(1);
}

Json stop_rules(const Given& given) {
  Json stop = Json::object();
  const bool at_failure = given.flag("EXIT_FAILURE");
  if (given.flag("EXIT_SUCCESS")) {
    stop.set("passes", 1);
  } else if (at_failure) {
    stop.set("failures", 1);
  }
  if (const std::string hours = given.text("TIME_LIMIT"); !hours.empty()) {
    const Seconds limit =
        hours.find_first_not_of("0123456789.") == std::string::npos ? parse_duration(hours + "h").value_or(0) : 0;
    if (limit <= 0 || limit > 365 * 86400) given.expected("TIME_LIMIT", "a number of hours, up to a year's");
    stop.set("seconds", limit);
  }
  return stop;
}

}  // namespace

Platforms aqavit_platforms() {
  Platforms platforms;
  const auto add = [&](std::initializer_list<const char*> names, const std::string& arch, const std::string& rest) {
    for (const char* name : names) platforms[name] = fmt::format("ci.role.test && hw.arch.{} && {}", arch, rest);
  };
  add({"x86-64_linux", "x86-32_linux"}, "x86", "sw.os.linux");
  add({"x86-64_windows", "x86-32_windows"}, "x86", "sw.os.windows");
  add({"x86-64_mac"}, "x86", "(sw.os.osx || sw.os.mac)");
  add({"aarch64_mac"}, "aarch64", "(sw.os.osx || sw.os.mac)");
  add({"x86-64_alpine-linux"}, "x86", "sw.os.alpine-linux");
  add({"aarch64_alpine-linux"}, "aarch64", "sw.os.alpine-linux");
  add({"x86-64_solaris"}, "x86", "sw.os.sunos");
  add({"sparcv9_solaris"}, "sparcv9", "sw.os.sunos");
  add({"aarch64_linux"}, "aarch64", "sw.os.linux");
  add({"arm_linux"}, "aarch32", "sw.os.linux");
  add({"aarch64_windows"}, "aarch64", "sw.os.windows");
  add({"ppc64_aix", "ppc32_aix"}, "ppc64", "sw.os.aix");
  add({"ppc64_linux", "ppc32_linux"}, "ppc64", "sw.os.linux");
  add({"ppc64le_linux"}, "ppc64le", "sw.os.linux");
  add({"s390x_linux"}, "s390x", "sw.os.linux");
  add({"s390_linux"}, "s390x", "sw.os.linux && hw.bits.32");
  add({"s390x_zos", "s390x_zos_xl", "s390_zos"}, "s390x", "sw.os.zos");
  add({"s390x_linux_zt"}, "znext", "sw.os.linux");
  add({"s390x_zos_zt", "s390_zos_zt"}, "znext", "sw.os.zos");
  add({"riscv64_linux"}, "riscv", "sw.os.linux");
  add({"riscv64_linux_xl"}, "riscv", "sw.os.linux && hw.bits.64");
  return platforms;
}

void apply_grinder_parameters(Json& spec, const Parameters& parameters, const Platforms& platforms, Strings& warnings) {
  const Given given(parameters, warnings);
  const int64_t platform_count = apply_placement(spec, given, platforms);
  const int64_t inner_loop = spec["harness"].text() == aqavit_harness ? apply_aqavit_parameters(spec, given) : 1;
  const int64_t multiplier = std::min(platform_count * machines_multiplier(given) * inner_loop, max_runs + 1);
  const std::optional<int64_t> iterations = given.count("ITERATIONS");
  const Json stop = stop_rules(given);
  // These stop rules only cut a grind short. They do not make it open-ended, as a spec's own do.
  const bool is_open_ended = spec["runs"].is_null() && !spec["stop"].members().empty();
  if (iterations || (!is_open_ended && (multiplier > 1 || !stop.members().empty()))) {
    const int64_t runs =
        iterations.value_or(spec["runs"].is_null() ? default_runs : spec["runs"].integer()) * multiplier;
    if (runs > max_runs)
      throw BadInput("ITERATIONS", "the limit is " + with_commas(max_runs) + " runs on all machines together");
    spec.set("runs", runs);
  }
  if (!stop.members().empty()) spec = with_changes(spec, Json::object({{"stop", stop}}));
}

}  // namespace grinder
