#include "coordinator/hunting/jvm_logs.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "schema/model/search.hpp"

namespace grinder {
namespace {

std::vector<std::string_view> fields_in(std::string_view line) {
  std::vector<std::string_view> fields = split(line, ' ');
  std::erase(fields, "");
  return fields;
}

// The test wrote this text, and it becomes part of a JVM's flag.
bool is_made_of(std::string_view name, std::string_view marks) {
  return std::all_of(name.begin(), name.end(), [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.find(c) != std::string_view::npos;
  });
}

// "    41    3 %  b  4       Sum::add @ 2 (21 bytes)". Hidden classes have a slash, and cannot be named in a flag.
std::string_view hotspot_method(std::string_view line) {
  const std::vector<std::string_view> fields = fields_in(line);
  if (fields.size() < 5 || !to_integer(fields[0]) || !to_integer(fields[1]) ||
      line.find(" bytes)") == std::string_view::npos)
    return {};
  const auto name = std::find_if(fields.begin(), fields.end(),
                                 [](std::string_view field) { return field.find("::") != std::string_view::npos; });
  return name != fields.end() && is_made_of(*name, "._$:<>") ? *name : "";
}

}  // namespace

bool has_java_frames(std::string_view log) {
  return log.find("\tat ") != std::string_view::npos && log.find(".java:") != std::string_view::npos;
}

// "+ (warm) java/lang/Math.max(II)I @ 00007F-00007F OrdinaryMethod"
std::string method_of_limit_line(std::string_view line) {
  const size_t start = line.find(") ");
  const size_t end = line.find(" @ ");
  if (!line.starts_with("+ (") || end == std::string_view::npos || start + 2 >= end) return "";
  const std::string_view name = line.substr(start + 2, end - start - 2);
  return is_made_of(name, "._$/<>()[;") ? std::string(name) : "";
}

Strings compiled_methods_in(std::string_view log) {
  Strings methods;
  std::set<std::string> seen;
  for (const std::string_view raw : split(log, '\n')) {
    const std::string_view line = trimmed(raw);
    const std::string limit = method_of_limit_line(line);
    const std::string name = limit.empty() ? std::string(hotspot_method(line)) : limit;
    if (name.empty() || methods.size() >= max_candidates || !seen.insert(name).second) continue;
    methods.push_back(limit.empty() ? name : printable(line.substr(0, line.find(' ', line.find(" @ ") + 3))));
  }
  return methods;
}

}  // namespace grinder
