#include "coordinator/targets/stray_placeholders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "schema/model/parameters.hpp"
#include "schema/model/placeholders.hpp"

namespace grinder {
namespace {

constexpr size_t most_strays = 10;
// Each is compared with every parameter, and a spec may hold a great many.
constexpr size_t most_strays_examined = 50;

size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t replacing = diagonal + (letter == other[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replacing, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

// The first of the nearest, whatever its letter case; nothing if more than a third of the name would have to change.
std::string nearest_name(std::string_view name, const Strings& names) {
  std::string nearest;
  size_t least = std::min<size_t>((name.size() + 1) / 3, 3) + 1;
  for (const std::string& known : names) {
    if (std::max(known.size(), name.size()) - std::min(known.size(), name.size()) >= least) continue;
    if (const size_t distance = edit_distance(lower_case(name), lower_case(known)); distance < least) {
      least = distance;
      nearest = known;
    }
  }
  return nearest;
}

// `known` grows by the parameters that variants set for themselves.
void collect_placeholders(const Json& value, std::set<std::string>& used, Strings& known) {
  expand(value.text(), [&](std::string_view name) -> std::optional<std::string> {
    // Go's templates, such as docker's, have these two beside {{.Id}}.
    if (is_variable_name(trimmed(name)) && trimmed(name) != "end" && trimmed(name) != "else") used.emplace(name);
    return std::nullopt;
  });
  for (const Json& item : value.items()) collect_placeholders(item, used, known);
  for (const auto& [name, member] : value["parameters"].members()) known.push_back(name);
  for (const auto& [name, member] : value.members()) {
    const bool is_plain_text = name == "parameters" || name == "items" || name == "values" || name == "titles";
    if (!is_plain_text) collect_placeholders(member, used, known);
  }
}

}  // namespace

Strings stray_placeholder_warnings(const Json& fields, const Strings& parameters, Strays wanted) {
  std::set<std::string> used;
  Strings known = parameters;
  collect_placeholders(fields, used, known);
  for (const std::string_view name : split(own_placeholders, ' ')) known.emplace_back(name);
  known.emplace_back("case");
  for (const std::string& name : known) used.erase(name);
  Strings warnings;
  size_t examined = 0;
  for (const std::string& name : used) {
    if (warnings.size() == most_strays || examined == most_strays_examined) break;
    ++examined;
    const std::string nearest = nearest_name(trimmed(name), known);
    if (nearest.empty() && wanted == Strays::near_misses) continue;
    warnings.push_back(fmt::format("{{{{{}}}}} is not a parameter, so it stays as that text{}",
                                   shortened(printable(name), 200),
                                   nearest.empty() ? "" : ". Did you mean {{" + nearest + "}}?"));
  }
  if (wanted == Strays::all && examined < used.size())
    warnings.push_back(
        fmt::format("the same goes for {}", count_of(std::ssize(used) - std::ssize(warnings), "more placeholder")));
  return warnings;
}

}  // namespace grinder
