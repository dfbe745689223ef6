#include "coordinator/cli/commands.hpp"
#include "coordinator/cli/request.hpp"
#include "schema/base/error.hpp"
#include "schema/model/spec_changes.hpp"
#include "schema/model/spec_fields.hpp"
#include "schema/reports/report.hpp"

namespace grinder {
namespace {

// Whatever the line ends; empty lines are left out.
Strings lines_of(const Invocation& invocation, const std::string& option, bool trim) {
  const std::string text = read_option_file(invocation, option, max_spec_bytes);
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

void add_bisection(Json& search, Json& request, const Invocation& invocation, const Json& old_spec) {
  const bool commits = invocation.has("good") || invocation.has("bad");
  const int ways = static_cast<int>(commits) + static_cast<int>(invocation.has("range")) +
                   static_cast<int>(invocation.has("values"));
  const bool has_both_ends = invocation.has("good") && (invocation.has("bad") || invocation.has_grind);
  if (ways != 1 || (commits && !has_both_ends)) throw BadInput("", "give --good and --bad, or --range, or --values");
  if (invocation.has("find")) search.set("find", lower_case(invocation.setting("find")));
  if (commits) {
    search.set("good", invocation.setting("good"));
    if (invocation.has("bad")) search.set("bad", invocation.setting("bad"));
    if (request["git"].is_null() && old_spec["git"].is_null()) request.set("git", enclosing_repository());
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

Json fields_of_variant(const Json& spec, const std::string& variant) {
  for (const Json& own : spec["variants"].items()) {
    if (own["name"].text() == variant) return as_seen_by(spec, own);
  }
  return spec;
}

void add_verification(Json& request, const Invocation& invocation, const Json& old_spec) {
  if (invocation.has("below")) request.set("below", invocation.setting("below"));
  if (invocation.has("no-control")) request.set("no_control", true);
  // A fix is in the files as they are now, not as they were shipped.
  const bool names_its_files = !request["ship"].is_null() || !request["git"].is_null() || !request["dir"].is_null();
  if (!names_its_files && path_exists(old_spec["shipped_from"].text())) request.set("ship", old_spec["shipped_from"]);
}

// A failure is at the end of a log, and a report must be whole.
std::string example_in(const Invocation& invocation) {
  constexpr size_t most_sent = 300 << 10;
  std::string text = valid_utf8(read_option_file(invocation, "like", max_report_bytes));
  if (text.find('\0') != std::string::npos &&
      text.size() < 2 * static_cast<size_t>(std::count(text.begin(), text.end(), '\0')) + 16)
    throw BadInput("--like", "the file is not UTF-8 text");
  std::erase(text, '\0');
  if (text.size() <= most_sent) return text;
  tell("Warning: the file of --like is long, so only its last 300 KiB are compared.");
  return valid_utf8(text.substr(text.size() - most_sent));
}

}  // namespace

std::string enclosing_repository() {
  for (std::string directory = absolute_path(".");; directory = parent_of(directory)) {
    if (path_exists(directory + "/.git")) return directory;
    if (directory == "/") throw BadInput("--git", "this directory is in no git repository, so name one");
  }
}

void add_hunt(Json& request, const Invocation& invocation, const Json& spec) {
  const bool has_repository = !spec["git"].is_null() || !request["git"].is_null() || !spec["target"].is_null();
  if (invocation.has("good") && !has_repository) request.set("repository", enclosing_repository());
  if (invocation.has("good")) request.set("good", invocation.setting("good"));
  if (invocation.has("items")) request.set("items", lines_of(invocation, "items", false));
  if (invocation.has("items") && request["items"].items().empty()) throw BadInput("--items", "the file has no lines");
  if (invocation.has("like")) request.set("like", example_in(invocation));
  if (invocation.has_grind) request.set("grind", invocation.grind);
  for (const char* name : {"variant", "group"}) {
    if (invocation.has(name) && !invocation.has_grind)
      throw BadInput(std::string("--") + name, "it goes with a grind's number");
    if (invocation.has(name)) request.set(name, invocation.setting(name));
  }
}

void add_search(Json& request, const Invocation& invocation, const Json& old_spec) {
  if (invocation.command == "run" || invocation.command == "rerun") return;
  if (!invocation.has_grind && (invocation.has("variant") || !request["unset"].is_null()))
    throw BadInput("",
                   "--variant and --unset go with a grind's number, as in: grinder " + invocation.command + " 12 ...");
  for (const char* name : {"variant", "group"}) {
    if (invocation.has_grind && invocation.has(name)) request.set(name, invocation.setting(name));
  }
  const Json old_fields = fields_of_variant(old_spec, invocation.setting("variant"));
  if (invocation.command == "verify") return add_verification(request, invocation, old_fields);
  Json search = Json::object({{"kind", invocation.command}});
  if (!invocation.has_grind && invocation.has("group")) search.set("group", invocation.setting("group"));
  if (invocation.command == "bisect") {
    add_bisection(search, request, invocation, old_fields);
  } else if (invocation.has("items")) {
    if (invocation.has("find")) throw BadInput("--find", "it does not go with --items");
    search.set("items", lines_of(invocation, "items", false));
  } else if (!invocation.has_grind) {
    throw BadInput("", "give --items FILE, or a grind and its case, as in: grinder narrow 12 --case NAME");
  } else if (invocation.has("find")) {
    if (lower_case(invocation.setting("find")) != "pass") throw BadInput("--find", "expected pass");
    search.set("find", "pass");
  }
  request.set("search", search);
}

}  // namespace grinder
