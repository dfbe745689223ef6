#include "coordinator/text/hunt_text.hpp"

#include <fmt/core.h>

#include "coordinator/text/markdown.hpp"
#include "coordinator/text/markup.hpp"

namespace grinder {

std::string step_line(const Json& step) {
  return printable(fmt::format("{:>4}  {} {}", step["id"].integer(), step["question"].text(), step["answer"].text()));
}

std::string inquiry_footer(const Json& inquiry, bool with_steps, const Style& style) {
  std::string text;
  if (const Json& current = inquiry["current"]; !current.is_null())
    text += "  " + style.dim(fmt::format("{:<9}", "Asking")) + printable(current["question"].text()) + "\n";
  for (const Json& warning : inquiry["warnings"].items())
    text += style.doubtful("Warning: ") + printable(warning.text()) + "\n";
  if (!with_steps || inquiry["steps"].items().empty()) return text;
  text += "\n" + style.bold("Steps, each a grind") + "\n";
  for (const Json& step : inquiry["steps"].items()) text += step_line(step) + "\n";
  return text;
}

std::string hunt_text(const Json& hunt, bool with_steps, const std::string& connection, const Style& style) {
  std::string text = style.bold(printable(hunt["summary"].text())) + "\n";
  for (const Json& line : hunt["story"].items()) {
    const std::string& label = line["label"].text();
    const std::string words = printable(line["text"].text());
    const std::string command = line["command"].is_null() ? "" : printable(line["command"].text()) + connection;
    const bool is_advice = line["is_advice"].flag();
    text += "  " + style.dim(fmt::format("{:<9}", label)) + (is_advice ? command : words);
    if (!command.empty()) text += style.dim(fmt::format("   ({})", is_advice ? words : command));
    text += "\n";
  }
  return text + inquiry_footer(hunt, with_steps, style);
}

std::string hunt_markdown(const Json& hunt, const Json& recipe) {
  const Json& failure = hunt["failure"];
  std::string text = "## " + markup::escaped(failure.is_null() ? hunt["name"].text() : failure["title"].text()) +
                     "\n\n" +
                     markup::escaped(fmt::format("Hunt {} of {}. {}", hunt["id"].integer(), hunt["name"].text(),
                                                 hunt["summary"].text())) +
                     "\n\n";
  for (const Json& line : hunt["story"].items()) {
    const std::string command = line["command"].is_null() ? "" : " (`" + line["command"].text() + "`)";
    text += "- **" + line["label"].text() + ":** " + markup::escaped(line["text"].text()) + command + "\n";
  }
  if (!failure["message"].text().empty())
    text += markup::heading("The failure") + markup::fenced({failure["message"].text()});
  if (!recipe.is_null()) {
    const std::string spec = standalone_spec(recipe["spec"]).dump_pretty();
    const std::vector<std::string_view> lines = split(spec, '\n');
    text += markup::heading("How to bring it again") +
            "\nSave this as `recipe.json`, and run `grinder run --spec recipe.json`.\n" +
            markup::fenced({lines.begin(), lines.end()});
  }
  std::vector<Strings> rows = {{"Grind", "Question", "Answer"}};
  for (const Json& step : hunt["steps"].items())
    rows.push_back({step["id"].dump(), step["question"].text(), step["answer"].text()});
  return rows.size() > 1 ? text + markup::heading("Evidence") + markup::table(rows, "rll") : text;
}

}  // namespace grinder
