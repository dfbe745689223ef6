#include "coordinator/cli/typed_options.hpp"

#include <algorithm>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

// "variants[1].git" becomes "variants.git".
std::string without_indexes(std::string path) {
  for (size_t open = path.find('['); open != std::string::npos; open = path.find('[', open))
    path.erase(open, std::min(path.find(']', open), path.size()) - open + 1);
  return path;
}

}  // namespace

void TypedOptions::add(const GrindOption& option) {
  by_field_[std::string(option.field)] = option.long_name();
  // A command may refuse "stop" as a whole.
  by_field_.try_emplace(std::string(split(option.field, '.')[0]), option.long_name());
  if (option.kind == GrindOption::Kind::next_variant) by_field_["variants.name"] = option.long_name();
}

void TypedOptions::add_setting(const std::string& name) {
  static const std::map<std::string, std::string> other_names = {
      {"expires", "expires_in"}, {"label", "labels"}, {"triage-ref", "triage_refs"}};
  std::string field = other_names.contains(name) ? other_names.at(name) : name;
  std::replace(field.begin(), field.end(), '-', '_');
  by_field_[field] = "--" + name;
}

BadInput TypedOptions::reworded(const BadInput& error) const {
  std::string field = without_indexes(error.field());
  // Each member of these objects has an option of its own.
  for (const std::string_view object : {"variants.", "search."}) {
    if (field.starts_with(object) && !by_field_.contains(field)) field.erase(0, object.size());
  }
  if (by_field_.contains(field)) return {by_field_.at(field), error.problem()};
  // "downloads.jdk" was typed as --download jdk=URL.
  const size_t dot = field.find('.');
  const std::string pairs = field.substr(0, dot);
  if (is_among(pairs, "env downloads parameters") && by_field_.contains(pairs))
    return {by_field_.at(pairs) + " " + field.substr(dot + 1), error.problem()};
  return error;
}

}  // namespace grinder
