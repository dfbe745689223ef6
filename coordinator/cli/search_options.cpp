#include "coordinator/cli/commands.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"

namespace grinder {
namespace {

// Whatever the line ends; empty lines are left out.
Strings lines_of(const Invocation& invocation, const std::string& option, bool trim) {
  std::string text;
  try {
    text = read_file(invocation.setting(option), max_spec_bytes + 1);
  } catch (const std::system_error& error) {
    throw BadInput("--" + option, error.what());
  }
  if (text.size() > max_spec_bytes) throw BadInput("--" + option, "the limit is 1 MiB");
  if (text.find('\0') != std::string::npos || valid_utf8(text) != text)
    throw BadInput("--" + option, "the file is not UTF-8 text");
  Strings lines;
  for (const std::string_view part : split(without_bom(text), '\n')) {
    for (const std::string_view line : split(part, '\r')) {
      if (!trimmed(line).empty()) lines.emplace_back(trim ? trimmed(line) : line);
    }
  }
  return lines;
}

std::string enclosing_repository() {
  for (std::string directory = absolute_path(".");; directory = parent_of(directory)) {
    if (path_exists(directory + "/.git")) return directory;
    if (directory == "/") throw BadInput("--git", "this directory is in no git repository, so name one");
  }
}

void add_bisection(Json& search, Json& request, const Invocation& invocation) {
  const bool commits = invocation.has("good") || invocation.has("bad");
  if (static_cast<int>(commits) + static_cast<int>(invocation.has("range")) +
              static_cast<int>(invocation.has("values")) !=
          1 ||
      invocation.has("good") != invocation.has("bad")) {
    throw BadInput("", "give --good and --bad, or --range, or --values");
  }
  if (commits) {
    search.set("good", invocation.setting("good")).set("bad", invocation.setting("bad"));
    if (request["git"].is_null()) request.set("git", enclosing_repository());
  } else if (invocation.has("values")) {
    search.set("values", lines_of(invocation, "values", true));
  } else {
    const std::string range = invocation.setting("range");
    const size_t dots = range.find("..");
    const auto first = to_integer(range.substr(0, dots));
    const auto last = dots == std::string::npos ? std::nullopt : to_integer(range.substr(dots + 2));
    if (!first || !last) throw BadInput("--range", "expected whole numbers such as 0..200, got \"" + range + "\"");
    search.set("range", Json::Array{first, last});
  }
}

// A fix is in the files as they are now, not as they were shipped.
void ship_afresh(Json& request, const Json& old_spec, const std::string& variant) {
  if (!request["ship"].is_null() || !request["git"].is_null() || !request["dir"].is_null()) return;
  Json fields = old_spec;
  for (const Json& own : old_spec["variants"].items()) {
    if (own["name"].text() == variant) fields = as_seen_by(old_spec, own);
  }
  if (path_exists(fields["shipped_from"].text())) request.set("ship", fields["shipped_from"]);
}

}  // namespace

void add_search(Json& request, const Invocation& invocation, const Json& old_spec) {
  if (invocation.command == "verify") {
    for (const char* name : {"variant", "group"}) {
      if (invocation.has(name)) request.set(name, invocation.setting(name));
    }
    return ship_afresh(request, old_spec, invocation.setting("variant"));
  }
  if (invocation.command != "bisect" && invocation.command != "narrow") return;
  Json search = Json::object({{"kind", invocation.command}});
  if (invocation.has("group")) search.set("group", invocation.setting("group"));
  if (invocation.command == "bisect") {
    add_bisection(search, request, invocation);
  } else {
    search.set("items", lines_of(invocation, "items", false));
  }
  request.set("search", search);
}

}  // namespace grinder
