#include "coordinator/cli/help_order.hpp"

#include <algorithm>
#include <array>

namespace grinder {
namespace {

using Listing = std::pair<std::string_view, std::string_view>;

constexpr auto commands_by_heading = std::to_array<Listing>({
    {"Everyday commands", "hunt run verify triage show"},
    {"Investigating commands", "rerun bisect narrow cases history runs log fetch replay"},
    {"Bookkeeping commands", "list wait cancel record builds"},
    {"Farm commands", "serve agents target token backup restore"},
    {"Subcommands", ""},
});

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

}  // namespace

Strings command_headings() {
  Strings headings;
  for (const auto& [heading, commands] : commands_by_heading) headings.emplace_back(heading);
  return headings;
}

std::string heading_of_command(std::string_view command) {
  const auto* const found = std::find_if(commands_by_heading.begin(), commands_by_heading.end() - 1,
                                         [&](const Listing& listing) { return is_among(command, listing.second); });
  return std::string(found->first);
}

bool is_common_option(std::string_view command, std::string_view option) {
  return std::any_of(common_options_by_command.begin(), common_options_by_command.end(), [&](const Listing& listing) {
    return listing.first == command && is_among(option, listing.second);
  });
}

}  // namespace grinder
