#include "schema/model/profile.hpp"

#include <algorithm>
#include <set>
#include <tuple>

// A function travels as [name, in_loader, self, inclusive], its counts without their trailing zeros.
namespace grinder {
namespace {

Json counts_json(std::vector<int64_t> counts) {
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  return Json::Array(counts.begin(), counts.end());
}

std::vector<int64_t> parse_counts(const Field& field, size_t events) {
  std::vector<int64_t> counts;
  for (const Field& item : field.items(events)) counts.push_back(item.integer(0, max_event_count));
  counts.resize(events);
  return counts;
}

FunctionCost parse_function(const Field& field, size_t events) {
  const std::vector<Field> parts = field.items(4);
  if (parts.size() < 3) field.expected("a name, a flag and counts");
  FunctionCost function{parts[0].text(max_function_name_bytes), parts[1].flag(), parse_counts(parts[2], events)};
  if (parts.size() == 4) function.inclusive = parse_counts(parts[3], events);
  return function;
}

bool costs_more(const FunctionCost& a, const FunctionCost& b) {
  return std::tie(b.self, a.name) < std::tie(a.self, b.name);
}

// The loader's share stays exact, and a caller such as main stays though it does little itself.
bool matters_more(const FunctionCost& a, const FunctionCost& b) {
  return std::tie(b.in_loader, b.inclusive, b.self, a.name) < std::tie(a.in_loader, a.inclusive, a.self, b.name);
}

}  // namespace

void rank_functions(Profile& profile) {
  std::vector<FunctionCost>& functions = profile.functions;
  if (functions.size() > max_profile_functions) {
    std::nth_element(functions.begin(), functions.begin() + max_profile_functions - 1, functions.end(), matters_more);
    FunctionCost others{.name = "(others)", .self = std::vector<int64_t>(profile.events.size())};
    for (; functions.size() >= max_profile_functions; functions.pop_back()) {
      for (size_t i = 0; i < others.self.size(); ++i) others.self[i] += functions.back().self[i];
    }
    if (!functions.front().inclusive.empty()) others.inclusive = others.self;
    functions.push_back(std::move(others));
  }
  std::sort(functions.begin(), functions.end(), costs_more);
}

Json to_json(const Profile& profile) {
  Json functions = Json::array();
  for (const FunctionCost& function : profile.functions) {
    Json::Array row{function.name, function.in_loader, counts_json(function.self)};
    if (!function.inclusive.empty()) row.push_back(counts_json(function.inclusive));
    functions.push(std::move(row));
  }
  Json json = Json::object({{"events", profile.events},
                            {"totals", counts_json(profile.totals)},
                            {"valgrind", profile.valgrind_version_or_empty}});
  json.set("functions", std::move(functions));
  return json;
}

Profile parse_profile(const Field& field) {
  Profile profile{.events = field["events"].texts(max_profile_events, max_event_name_bytes)};
  const size_t events = profile.events.size();
  if (events == 0 || std::set(profile.events.begin(), profile.events.end()).size() != events) {
    field["events"].expected("one or more different names");
  }
  profile.totals = parse_counts(field["totals"], events);
  if (field["valgrind"]) profile.valgrind_version_or_empty = field["valgrind"].text(64);

  std::set<std::string> names;
  std::vector<int64_t> sums(events);
  for (const Field& item : field["functions"].items(max_profile_functions)) {
    const FunctionCost& function = profile.functions.emplace_back(parse_function(item, events));
    if (!names.insert(function.name).second) item.refuse("repeats a function's name");
    if (function.inclusive.size() != profile.functions.front().inclusive.size()) {
      item.refuse("either every function has an inclusive cost, or none");
    }
    for (size_t i = 0; i < events; ++i) {
      sums[i] += function.self[i];
      if (sums[i] > max_event_count) item.refuse("the costs add up to more than " + with_commas(max_event_count));
    }
  }
  return profile;
}

}  // namespace grinder
