#include "schema/model/field_checks.hpp"

#include <cmath>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/label_expression.hpp"
#include "schema/model/parameters.hpp"
#include "schema/model/search.hpp"
#include "schema/model/spec.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder::check {

Json flag(const Field& field) {
  return field.flag();
}

Json text(const Field& field) {
  if (field.text().empty()) field.expected("text that is not empty");
  return field.json();
}

Json title(const Field& field) {
  field.text(1000);
  return text(field);
}

Json list(const Field& field) {
  if (field.json().as<std::string>() != nullptr) return Json::Array{text(field)};
  for (const Field& item : field.items()) text(item);
  return field.json();
}

Json duration_or_zero(const Field& field) {
  constexpr Seconds year = 365 * 86400;
  const auto* typed = field.json().as<std::string>();
  const std::optional<Seconds> seconds = typed != nullptr ? parse_duration(*typed) : field.number(0, year);
  if (!seconds || *seconds > year) field.expected("a time such as 90, 1.5s, 10m or 2h, up to a year");
  return *seconds == std::floor(*seconds) ? Json(static_cast<int64_t>(*seconds)) : Json(*seconds);
}

Json duration(const Field& field) {
  Json seconds = duration_or_zero(field);
  if (seconds.number() == 0) field.expected("a time above zero");
  return seconds;
}

Json command(const Field& field) {
  const Strings words = field.texts();
  if (words.empty() || words[0].empty()) field.expected("a program and its arguments");
  return words;
}

Json expression(const Field& field) {
  const std::string typed = field.text();
  try {
    LabelExpression::parse(typed);
  } catch (const BadInput& error) {
    field.refuse(error.what());
  }
  return typed;
}

Json spread(const Field& field) {
  const std::string word = lower_case(field.text());
  if (word != "even" && word != "each") field.expected(R"("even" or "each")");
  return word;
}

Json tool(const Field& field) {
  const std::string name = lower_case(field.text());
  for (const char* known : {"memcheck", "helgrind", "drd", "cachegrind", "callgrind"}) {
    if (name == known) return name;
  }
  field.expected("memcheck, helgrind, drd, cachegrind or callgrind");
}

Json parameters(const Field& field) {
  return parse_parameters(field);
}

Json variable_names(const Field& field) {
  Json names = list(field);
  for (const Json& name : names.items()) {
    if (const std::string problem = problem_with_parameter(name.text()); !problem.empty()) field.refuse(problem);
  }
  return names;
}

Json harness(const Field& field) {
  if (lower_case(field.text()) != aqavit_harness) field.expected("aqavit, the only harness that grinder knows");
  return aqavit_harness;
}

Json sources(const Field& field) {
  Json checked = Json::object();
  for (const auto& [name, source] : field.members()) {
    if (!is_variable_name(name)) source.refuse("a name has letters, digits and _");
    checked.set(name, Json::object({{"from", source["from"].text()}, {"pin", source["pin"].text()}}));
  }
  return checked;
}

Json target_name(const Field& field) {
  return parse_name(field);
}

Json lines(const Field& field) {
  for (const Field& line : field.items(max_candidates)) {
    if (line.text().find_first_of("\r\n") != std::string::npos) line.expected("one line");
  }
  return field.json();
}

Json search(const Field& field) {
  check_search_field(field);
  return field.json();
}

Json stop_rules(const Field& field) {
  Json rules = Json::object();
  for (const auto& [name, rule] : field.members()) {
    if (!rule) continue;
    if (name == "failures" || name == "passes") {
      rules.set(name, rule.integer(1, max_runs));
    } else if (name == "seconds") {
      rules.set(name, duration(rule));
    } else if (name == "decided") {
      rules.set(name, rule.flag());
    } else {
      rule.refuse("unknown field; the stop rules are failures, passes, seconds and decided");
    }
  }
  return rules;
}

Json environment(const Field& field) {
  for (const auto& [name, value] : field.members()) {
    if (name.empty() || name.find('=') != std::string::npos || printable(name) != name) {
      value.refuse("this cannot be the name of a variable");
    }
  }
  return field.text_map();
}

Json blob(const Field& field) {
  const std::string name = field.text();
  if (!name.starts_with(blob_prefix) || !is_sha256_hex(name.substr(blob_prefix.size()))) {
    field.expected("\"sha256:\" and the hash of an upload");
  }
  return name;
}

Json pins(const Field& field) {
  for (const auto& [url, hash] : field.members()) blob(hash);
  return field.text_map();
}

Json downloads(const Field& field) {
  for (const auto& [name, url] : field.members()) {
    if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos || printable(name) != name) {
      url.refuse("the name must be that of one directory");
    }
    text(url);
  }
  return field.text_map();
}

Json git_word(const Field& field) {
  if (field.text().starts_with('-')) field.expected("text that does not start with a dash");
  return text(field);
}

}  // namespace grinder::check
