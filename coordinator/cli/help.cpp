#include "coordinator/cli/help.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

using Listing = std::pair<std::string_view, std::string_view>;

// Each heading ends in "commands", by which the manual page and the shell's completion find them.
constexpr auto commands_by_heading = std::to_array<Listing>({
    {"Everyday commands", "hunt run verify triage show"},
    {"Investigating commands", "rerun bisect narrow cases history runs log fetch replay"},
    {"Bookkeeping commands", "list wait cancel record builds"},
    {"Farm commands", "serve agents target token backup restore"},
    {"Subcommands", ""},
});

constexpr std::string_view common_options = "Common options";

constexpr auto common_options_by_command = std::to_array<Listing>({
    {"hunt", "good like for setup case ship git on"},
    {"run", "runs until-failures timeout setup case shuffle chaos vs ship git on"},
    {"rerun", "where-failed run runs case on ref"},
    {"verify", "below ref ship case"},
    {"bisect", "good bad find setup git case"},
    {"narrow", "case items run"},
    {"triage", "base target exit-code markdown for setup git"},
    {"record", "partial project label"},
    {"serve", "data listen config tls-cert tls-key"},
});

std::string heading_of_command(std::string_view command) {
  const auto* const found = std::find_if(commands_by_heading.begin(), commands_by_heading.end() - 1,
                                         [&](const Listing& listing) { return is_among(command, listing.second); });
  return std::string(found->first);
}

// What most people need comes first. CLI11's own order is that in which things were declared, with options before
// commands.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    std::string text = make_description(app) + make_usage(app, std::move(name));
    if (app->get_option_no_throw("--setup") != nullptr) text.insert(text.size() - 1, " [-- COMMAND [ARG...]]");
    const auto add = [&](const std::string& heading, const std::string& body) {
      if (!body.empty()) text += "\n" + heading + ":\n" + body;
    };
    for (const Listing& listing : commands_by_heading) {
      const std::string heading(listing.first);
      std::string lines;
      for (const CLI::App* command : app->get_subcommands({}))
        lines += command->get_group() == heading ? make_subcommand(command) : "";
      add(heading, lines);
    }
    text += make_positionals(app);
    Strings headings = app->get_groups();
    std::stable_partition(headings.begin(), headings.end(),
                          [](const std::string& heading) { return heading == common_options; });
    for (const std::string& heading : headings) {
      std::string lines;
      for (const CLI::Option* option : app->get_options())
        lines += option->get_group() == heading && option->nonpositional() ? make_option(option, false) : "";
      if (!heading.empty()) add(heading, lines);
    }
    return mode == CLI::AppFormatMode::Sub ? text : text + "\n" + make_footer(app);
  }
};

}  // namespace

void set_help_format(CLI::App& program) {
  program.formatter(std::make_shared<HelpFormatter>());
  program.get_formatter()->column_width(28);
}

void group_help(CLI::App& program) {
  for (CLI::App* command : program.get_subcommands({})) {
    command->group(heading_of_command(command->get_name()));
    for (CLI::Option* option : command->get_options()) {
      if (!option->get_lnames().empty() && is_common_option(command->get_name(), option->get_lnames()[0]))
        option->group(std::string(common_options));
    }
  }
}

bool is_common_option(std::string_view command, std::string_view option) {
  return std::any_of(common_options_by_command.begin(), common_options_by_command.end(), [&](const Listing& listing) {
    return listing.first == command && is_among(option, listing.second);
  });
}

}  // namespace grinder
