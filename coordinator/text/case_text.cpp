#include "coordinator/text/case_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace grinder {
namespace {

// Nothing if it failed on every agent that ran it.
std::string machines_of(const Json& test) {
  Strings failing;
  for (const Json& agent : test["by_agent"].items()) {
    if (agent["failures"].integer() > 0)
      failing.push_back(fmt::format("{} ({} of {})", printable(agent["name"].text()), agent["failures"].integer(),
                                    agent["runs"].integer()));
  }
  const auto others = std::ssize(test["by_agent"].items()) - std::ssize(failing);
  if (others == 0 && failing.size() <= 1) return "";
  return fmt::format("    on {}{}\n", list_some(failing, 4),
                     others == 0 ? "" : ", and not on " + count_of(others, "other agent"));
}

std::string troubled_case_text(const Json& test, const Json& previous, const Style& style) {
  const std::string variant =
      test["variant"].text() == "default" ? "" : " in variant " + printable(test["variant"].text());
  std::string text =
      fmt::format("  {}  {}{}\n", style.bold(printable(test["name"].text())), test["text"].text(), variant);
  const Strings companions = test["together"]["names"].texts();
  const bool follows_companion =
      !companions.empty() && !previous["together"].is_null() &&
      (previous["name"].text() == companions[0] || previous["together"]["names"].texts()[0] == companions[0]);
  if (follows_companion) text += "    fails in the same runs as the one above\n";
  if (!follows_companion && !companions.empty())
    text +=
        fmt::format("    fails in the same runs as {}\n", count_of(test["together"]["count"].integer(), "other case"));
  if (!follows_companion) text += machines_of(test);
  constexpr size_t most_groups = 3;
  const Json::Array& groups = test["groups"].items();
  for (size_t index = 0; index < std::min(groups.size(), most_groups); ++index) {
    const Json& group = groups[index];
    text += style.dim(fmt::format("    {} x {} (run {})", group["count"].integer(),
                                  shortened(printable(group["title"].text()), 150), group["example"].integer())) +
            "\n";
  }
  if (groups.size() > most_groups)
    text += style.dim(fmt::format("    and {} more kinds of failure", groups.size() - most_groups)) + "\n";
  return text;
}

}  // namespace

std::string case_list_text(const Json& page, int64_t grind, const std::string& connection, const Style& style) {
  if (page["summary"].text().empty())
    return fmt::format("Grind {} has no test cases. If grinder does not know its runner, run it with --report.\n",
                       grind);
  std::string text = printable(page["summary"].text()) + "\n";
  const Json::Array& items = page["items"].items();
  if (items.empty()) return text + "No case matches.\n";
  const Json none;
  const Json* previous = &none;
  for (const Json& test : items) {
    const std::string& kind = test["class"].text();
    if (kind != (*previous)["class"].text())
      text += "\n" + style.bold(static_cast<char>(std::toupper(kind[0])) + kind.substr(1)) + "\n";
    text += test["failures"].integer() > 0 ? troubled_case_text(test, *previous, style)
                                           : fmt::format("  {}{}\n", printable(test["name"].text()),
                                                         kind == "skipped" ? "" : "  " + test["text"].text());
    previous = &test;
  }
  if (!page["next_cursor"].is_null())
    text += fmt::format("\nThese are {} of {}. For the next, add --cursor {}\n", items.size(),
                        page["matches"].integer(), page["next_cursor"].text());
  if (items[0]["class"].text() != "flaky") return text;
  return text +
         fmt::format(
             "\nMore on one: {}{}\n",
             printable(shell_words({"grinder", "show", std::to_string(grind), "--case=" + items[0]["name"].text()})),
             connection);
}

std::string cases_of_run_text(const Json& page, const Style& style) {
  std::string text;
  for (const Json& test : page["items"].items()) {
    const std::string result = fmt::format("{:8}", test["result"].text());
    text += (test["result"].text() == "failed" ? style.bad(result) : result) + printable(test["name"].text()) + "\n";
  }
  return text;
}

}  // namespace grinder
