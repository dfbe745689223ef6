#include "coordinator/api/jenkins_formats.hpp"

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder::jenkins {
namespace {

bool skip(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// {N} is item N alone, and either end of {M,N} may be left out.
void read_range(std::string_view& text, Tree& tree) {
  static const Pattern range{R"(\A\{(\d{0,9})(,?)(\d{0,9})\})"};
  const Match match = range.first_in(text);
  if (!match) return;
  tree.first = to_integer(match[1]).value_or(0);
  tree.end = match[2].empty() ? tree.first + 1 : to_integer(match[3]).value_or(INT64_MAX);
  text = match.after;
}

void read_parts(std::string_view& text, Tree& tree, int depth) {
  constexpr int deepest = 16;
  for (bool has_more = true; has_more; has_more = skip(text, ',')) {
    const std::string_view name = text.substr(0, text.find_first_of(",[]{"));
    text.remove_prefix(name.size());
    Tree& part = tree.parts[std::string(trimmed(name))];
    if (depth < deepest && skip(text, '[')) {
      read_parts(text, part, depth + 1);
      if (!skip(text, ']')) throw BadInput("tree", "a [ has no ]");
    }
    read_range(text, part);
  }
}

}  // namespace

Tree Tree::parse(std::string_view text) {
  Tree tree;
  if (!text.empty()) read_parts(text, tree, 0);
  if (!text.empty()) throw BadInput("tree", "expected names such as builds[number,result]{0,5}");
  return tree;
}

const Tree* Tree::part(const std::string& name) const {
  const auto found = parts.contains(name) ? parts.find(name) : parts.find("*");
  return found == parts.end() ? nullptr : &found->second;
}

Json Tree::add_to(Json brief, const Json& whole) const {
  for (const auto& [name, value] : whole.members()) {
    if (part(name) != nullptr) brief.set(name, value);
  }
  return brief;
}

std::string as_python(const Json& json) {
  if (json.is_null()) return "None";
  if (json.as<bool>() != nullptr) return json.flag() ? "True" : "False";
  Strings parts;
  for (const Json& item : json.items()) parts.push_back(as_python(item));
  if (json.as<Json::Array>() != nullptr) return "[" + join(parts, ",") + "]";
  for (const auto& [name, value] : json.members()) parts.push_back(as_python(name) + ":" + as_python(value));
  if (json.as<Json::Object>() != nullptr) return "{" + join(parts, ",") + "}";
  // jenkinsapi turns the answer into JSON by replacing Python's words, wherever they stand.
  static const Pattern ends_in_e{"(Tru|Fals|Non)e"};
  return ends_in_e.replaced(json.dump(), R"(\1\\u0065)");
}

}  // namespace grinder::jenkins
