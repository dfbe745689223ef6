#include "coordinator/text/triage_text.hpp"

#include <fmt/core.h>

#include "coordinator/text/hunt_text.hpp"
#include "coordinator/text/markup.hpp"
#include "coordinator/wording/numbers.hpp"

namespace grinder {
namespace {

constexpr int64_t most_shown_of_a_group = 3;

struct TriageLine {
  const Json& test;
  int64_t others = 0;  // How many more of its group it stands for.
};

std::vector<TriageLine> lines_of_triage(const Json& triage, bool is_full) {
  std::vector<TriageLine> lines;
  for (const Json& test : triage["cases"].items()) {
    const bool is_large =
        triage["groups"].items().at(test["group"].integer())["count"].integer() > most_shown_of_a_group;
    if (!is_full && is_large && test["is_case"].flag() && !lines.empty() &&
        lines.back().test["group"] == test["group"]) {
      ++lines.back().others;
    } else {
      lines.push_back({test});
    }
  }
  return lines;
}

std::string title_of_line(const TriageLine& line) {
  return shortened(line.test["name"].text(), 300) +
         (line.others == 0 ? "" : fmt::format(", and {} more with this message and finding", with_commas(line.others)));
}

std::string finding_in_words(const Json& test) {
  const std::string& finding = test["finding"].text();
  return finding.empty() ? "undecided" : finding == "broken_before" ? "broken before" : finding;
}

std::string hunt_command(const Json& hunt) {
  std::string command = fmt::format("grinder hunt {}", hunt["grind"].integer());
  return hunt["case"].is_null() ? command : command + " --case=" + shell_words({hunt["case"].text()});
}

std::string what_was_compared(const Json& triage) {
  if (triage["runs"].integer() == 0) return "";
  return fmt::format("Triage {} made {} of {} and of its base, {}.", triage["id"].integer(),
                     count_of(triage["runs"].integer(), "run"),
                     triage["commit"].is_null() ? "the change" : short_hash(triage["commit"].text()),
                     short_hash(triage["base"].text()));
}

}  // namespace

std::string triage_text(const Json& triage, bool is_full, const std::string& connection, const Style& style) {
  std::string text = style.bold(printable(triage["summary"].text())) + "\n";
  const std::string indent(17, ' ');
  bool is_cut = false;
  for (const TriageLine& line : lines_of_triage(triage, is_full)) {
    const Json& test = line.test;
    const std::string& finding = test["finding"].text();
    const std::string label = fmt::format("  {:<15}", finding_in_words(test));
    text += "\n" +
            (finding == "new"       ? style.bad(label)
             : finding == "unknown" ? style.doubtful(label)
                                    : label) +
            printable(title_of_line(line)) + "\n";
    if (!test["message"].text().empty()) text += indent + style.dim(printable(test["message"].text())) + "\n";
    text += indent + printable(test["summary"].text()) + "\n";
    if (!test["hunt"].is_null())
      text += fmt::format("{}To find its cause: {}{}\n", indent, printable(hunt_command(test["hunt"])), connection);
    is_cut = is_cut || line.others > 0;
  }
  if (const std::string compared = what_was_compared(triage); !compared.empty())
    text += "\n" +
            style.dim(
                compared +
                (is_cut ? fmt::format(" For every case: grinder show {}{}", triage["id"].integer(), connection) : "")) +
            "\n";
  return text + inquiry_footer(triage, is_full, style);
}

std::string triage_markdown(const Json& triage) {
  std::string text = "**" + markup::escaped(triage["summary"].text()) + "**\n";
  std::vector<Strings> rows = {{"Finding", "Case", "Message", "Why"}};
  Strings hunts;
  for (const TriageLine& line : lines_of_triage(triage, false)) {
    const Json& test = line.test;
    rows.push_back({finding_in_words(test), title_of_line(line), test["message"].text(), test["summary"].text()});
    if (!test["hunt"].is_null() && rows.size() <= markup::max_rows) hunts.push_back(hunt_command(test["hunt"]));
  }
  if (rows.size() > 1) text += markup::table(rows, "llll");
  if (!hunts.empty()) text += "\nTo find what causes a flake:\n" + markup::fenced(hunts);
  for (const Json& warning : triage["warnings"].items()) text += "\nWarning: " + markup::escaped(warning.text()) + "\n";
  const std::string link = triage["local"].flag() ? "" : " [See the evidence.](<" + triage["url"].text() + ">)";
  const std::string last_line = markup::escaped(what_was_compared(triage)) + link;
  return last_line.empty() ? text : text + "\n" + std::string(trimmed(last_line)) + "\n";
}

}  // namespace grinder
