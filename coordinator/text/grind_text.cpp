#include "coordinator/text/grind_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "coordinator/text/grind_tables.hpp"
#include "coordinator/wording/numbers.hpp"
#include "schema/base/field.hpp"
#include "schema/model/result.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr int64_t lines_of_a_screen = 40;
constexpr size_t most_variants_in_detail = 3;

// Each is tried in turn until the text fits. Warnings, counts and profiles are never cut.
constexpr auto rooms = std::to_array<Room>({
    {},
    {.lines_of_the_log = 6},
    {.rows = 12, .groups = 5, .lines_of_the_log = 5, .for_each_variant = false},
    {.rows = 10,
     .groups = 3,
     .lines_of_a_group = 1,
     .lines_of_the_log = 4,
     .for_each_variant = false,
     .for_costs = false},
    {.rows = 6,
     .groups = 3,
     .lines_of_a_group = 1,
     .lines_of_the_log = 3,
     .for_each_variant = false,
     .for_costs = false},
    {.rows = 4,
     .groups = 2,
     .lines_of_a_group = 0,
     .lines_of_the_log = 0,
     .for_each_variant = false,
     .for_costs = false},
});

// With many variants, such as a ladder's, their table is the evidence, and more tables for each would bury it.
size_t first_room_for(const Json& grind) {
  const bool has_many = grind["by_variant"].items().size() > most_variants_in_detail;
  return has_many && grind["total"]["failures"].integer() > 0 ? 3 : 0;
}

std::string notes_text(const Json& grind, const Style& style) {
  const Json& stop = grind["spec"]["stop"];
  const std::string& stopped_by = grind["stopped_by"].text();
  Strings uncounted;
  // Runs that a stop rule caught in a queue are of no interest.
  if (std::string runs = not_counted(grind["total"], stopped_by.empty()); !runs.empty())
    uncounted.push_back(std::move(runs));
  if (const int64_t lost = grind["lost_attempts"].integer()) uncounted.push_back(count_of(lost, "lost attempt"));
  if (const int64_t erred = grind["error_attempts"].integer())
    uncounted.push_back(count_of(erred, "attempt") + " that could not be run");

  std::string text;
  if (stopped_by == "time") text += "Stopped when its time was up.\n";
  if (stopped_by == "failures") text += "Stopped after " + count_of(stop["failures"].integer(), "failure") + ".\n";
  if (stopped_by == "passes") text += "Stopped after " + count_of(stop["passes"].integer(), "passing run") + ".\n";
  if (!uncounted.empty()) text += "Not in the rates: " + join(uncounted, ", ") + ".\n";
  if (!grind["waiting"].is_null() && !grind["started_at"].is_null())
    text += "Waiting: " + text_of(grind["waiting"]) + "\n";
  for (const Json& warning : grind["warnings"].items()) text += style.doubtful("Warning: ") + text_of(warning) + "\n";
  return text.empty() ? "" : "\n" + text;
}

std::string command_in(const Json& conclusion, const GrindView& view) {
  const Json& step = conclusion["step"];
  if (step["action"].text() == "show_commit") return "git show " + short_hash(text_of(step["commit"]));
  return conclusion["command"].is_null() ? "" : text_of(conclusion["command"]) + view.connection;
}

std::string steps_text(const Json& grind, const GrindView& view, const Style& style) {
  Strings commands = {command_in(grind["answer"], view)};
  for (const Json& conclusion : view.is_full ? grind["conclusions"].items() : Json::Array())
    commands.push_back(command_in(conclusion, view));
  std::string text;
  for (auto command = commands.begin(); command != commands.end(); ++command) {
    if (!command->empty() && std::find(commands.begin(), command, *command) == command)
      text += style.dim(text.empty() ? "  Next: " : "    Or: ") + *command + "\n";
  }
  return text;
}

std::string opening_text(const Json& grind, const GrindView& view, const Style& style) {
  std::string text = fmt::format("Grind {}: {}", grind["id"].integer(), shortened(text_of(grind["name"]), 200));
  if (!grind["spec"]["on"].is_null()) text += ", on " + shortened(text_of(grind["spec"]["on"]), 200);
  const Strings sentences = sentences_of(grind, view.is_full);
  text += "\n" + style.bold(coloured_verdict(result_word(grind), printable(sentences[0]), style)) + "\n";
  for (size_t index = 1; index < sentences.size(); ++index) text += printable(sentences[index]) + "\n";
  return text + steps_text(grind, view, style);
}

// Harnesses repeat a message within longer lines of their own, so the shortest line with it is where it was thrown.
std::optional<size_t> line_with(std::string_view message, const std::vector<std::string_view>& lines) {
  constexpr size_t shortest_telling = 8;
  const std::string_view start = message.substr(0, 40);
  std::optional<size_t> best;
  for (size_t line = 0; line < lines.size() && start.size() >= shortest_telling; ++line) {
    if (lines[line].find(start) != std::string_view::npos && (!best || lines[line].size() < lines[*best].size()))
      best = line;
  }
  return best;
}

// The end of the log, unless the failure's message comes earlier: what follows it is often only the harness's summary.
std::string log_excerpt(std::string_view log, std::string_view message, size_t lines) {
  const auto all = split(log.substr(0, log.find_last_not_of(" \t\r\n") + 1), '\n');
  size_t first = all.size() - std::min(lines, all.size());
  if (const auto telling = line_with(message, all); telling && *telling < first)
    first = *telling - std::min(*telling, lines / 3);
  std::string text;
  for (size_t line = first; line < std::min(first + lines, all.size()) && !trimmed(log).empty(); ++line)
    text += "  | " + shortened(printable(all[line]), 300) + "\n";
  return text;
}

// A runner that could not start is quoted in the reason.
std::string words_in_log(const Json& run) {
  const std::string& reason = run["reason"].text();
  const size_t quote = reason.find(": ");
  return !run["message"].is_null() || quote == std::string::npos ? run["message"].text() : reason.substr(quote + 2);
}

std::string trouble_text(const Json& grind, const GrindView& view, const Room& room, const Style& style) {
  const Json& run = view.trouble;
  if (run.is_null()) return "";
  // A run that could not be started has no output, and its agent writes the reason as its log.
  const std::string& reason = run["reason"].text();
  const bool is_log_the_reason = trimmed(view.log_of_trouble) == "[grinder: " + reason + "]";
  if (is_log_the_reason && grind["answer"]["text"].text().find(reason) != std::string::npos) return "";
  const int64_t number = run["run"].integer();
  const std::string variant = grind["by_variant"].items().size() > 1 ? ", variant " + run["variant"].text() : "";
  const std::string agent = run["agent"].is_null() ? "" : " on " + run["agent"].text();
  const char* kind = grind["first_failure"].is_null() ? "run without a result" : "failure";
  std::string text =
      "\n" + style.bold(printable(fmt::format("First {}: run {}{}{}: {}", kind, number, agent, variant, reason))) +
      "\n";
  if (!run["message"].is_null()) text += "  " + text_of(run["message"]) + "\n";
  if (const Json& chaos = run["chaos_details"]; !chaos.is_null()) {
    for (const std::string& line : lines_of(parse_chaos_record(Field(chaos)), room.lines_of_the_log))
      text += "  " + printable(line) + "\n";
  }
  if (!run["has_log"].flag() || is_log_the_reason) return text;
  const std::string_view own = test_output_in(view.log_of_trouble);
  text += trimmed(view.log_of_trouble).empty()
              ? style.dim("  (it printed nothing)") + "\n"
              : log_excerpt(trimmed(own).empty() ? view.log_of_trouble : own, words_in_log(run), room.lines_of_the_log);
  const std::string which = fmt::format("{} {}{}\n", grind["id"].integer(), number, view.connection);
  if (!run["files"].items().empty()) text += "Its files: grinder fetch " + which;
  return text + "Full log:  grinder log " + which;
}

std::string evidence_text(const Json& grind, const Room& room, const Style& style) {
  return rates_text(grind, room, style) + conditions_text(grind, room, style) + groups_text(grind, room, style) +
         cases_text(grind, room, style) + measures_text(grind, room, style) + notes_text(grind, style);
}

std::string changed_value_text(const std::string& field, const Json& value) {
  static const Pattern hash{R"(\b([0-9a-f]{12})[0-9a-f]{28,52}\b)"};
  if (value.is_null()) return "(unset)";
  const std::string text = printable(value.dump());
  return shortened(is_among(field, "commit ship tree pins sources") ? hash.replaced(text, R"(\1)") : text, 200);
}

std::string links_text(const Json& grind, const GrindView& view, bool is_cut) {
  std::string text;
  if (is_cut) text += fmt::format("More:      grinder show {} --full{}\n", grind["id"].integer(), view.connection);
  if (view.has_dashboard) text += "Dashboard: " + text_of(grind["url"]) + "\n";
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string minute_of(const std::string& time) {
  return time.substr(0, 16).replace(10, 1, " ");
}

const std::string& result_word(const Json& grind) {
  return grind[grind["finding"].is_null() ? "verdict" : "finding"].text();
}

std::string coloured_verdict(const std::string& verdict, const std::string& text, const Style& style) {
  if (verdict == "passed" || verdict == "pass" || verdict == "fixed" || verdict == "found") return style.good(text);
  const bool is_bad = verdict == "flaky" || verdict == "failed" || verdict == "fail" || verdict == "crash" ||
                      verdict == "timeout" || verdict == "still_fails";
  return is_bad ? style.bad(text) : verdict.empty() ? text : style.doubtful(text);
}

Strings sentences_of(const Json& grind, bool all) {
  const Json& answer = grind["answer"];
  Strings sentences = {(answer.is_null() ? grind["summary"] : answer["text"]).text()};
  const auto add = [&](const Json& sentence) {
    if (std::count(sentences.begin(), sentences.end(), sentence.text()) == 0) sentences.push_back(sentence.text());
  };
  // A coordinator of the first release sends no answer.
  if (all || answer.is_null()) {
    add(grind["summary"]);
    for (const Json& conclusion : grind["conclusions"].items()) add(conclusion["text"]);
  } else {
    for (const Json& detail : answer["details"].items()) add(detail);
  }
  return sentences;
}

std::string grind_text(const Json& grind, const GrindView& view, const Style& style) {
  const std::string opening = opening_text(grind, view, style);
  const std::string whole = evidence_text(grind, Room(), style);
  const std::string whole_trouble = trouble_text(grind, view, Room(), style);
  if (view.is_full) return opening + whole + links_text(grind, view, false) + whole_trouble;
  const bool lacks_sentences = sentences_of(grind, false).size() < sentences_of(grind, true).size();
  std::string text;
  for (const Room& room : std::span(rooms).subspan(first_room_for(grind))) {
    const std::string evidence = evidence_text(grind, room, style);
    text = opening + evidence;
    text += links_text(grind, view, lacks_sentences || evidence != whole) + trouble_text(grind, view, room, style);
    if (std::count(text.begin(), text.end(), '\n') <= lines_of_a_screen) break;
  }
  return text;
}

std::string changes_text(const Json& grind) {
  std::string text;
  for (const Json& change : grind["changes"].items()) {
    const std::string& field = change["field"].text();
    const auto shown = [&](const Json& value) { return changed_value_text(field, value); };
    const Json& from = change["from"];
    const Json& to = change["to"];
    if (from.members().empty() || to.members().empty()) {
      text += fmt::format("  {}: {} -> {}\n", field, shown(from), shown(to));
      continue;
    }
    // Of two long maps, only what differs. A source is known by its pin.
    Json both = from;
    for (const auto& [name, value] : to.members()) both.set(name, value);
    for (const auto& [name, value] : both.members()) {
      const auto part = [&, key = name](const Json& map) { return field == "sources" ? map[key]["pin"] : map[key]; };
      if (part(from) != part(to))
        text += fmt::format("  {}.{}: {} -> {}\n", field, printable(name), shown(part(from)), shown(part(to)));
    }
  }
  return text;
}

}  // namespace grinder
