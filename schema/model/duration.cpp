#include "schema/model/duration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

struct Unit {
  std::string_view name;
  Seconds length;
};
constexpr std::array<Unit, 5> units = {{{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 0.001}}};

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text = trimmed(text.substr(taken.size()));
  return taken;
}

}  // namespace

std::optional<Seconds> parse_duration(std::string_view text) {
  const std::string lower = lower_case(trimmed(text));
  std::string_view rest = lower;
  Seconds total = 0;
  const Unit* smaller = units.data();
  const Unit* const none = units.data() + units.size();
  do {
    const std::string_view digits = take_while(rest, "0123456789.");
    double amount = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), amount);
    if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
    if (digits.size() == lower.size()) return amount;

    const std::string_view name = take_while(rest, "dhms");
    const Unit* unit = std::find_if(smaller, none, [&](const Unit& known) { return known.name == name; });
    if (unit == none) return std::nullopt;
    total += amount * unit->length;
    smaller = unit + 1;
  } while (!rest.empty());
  return total;
}

std::string format_duration(Seconds duration) {
  if (duration < 0.9995) return fmt::format("{:.3g}ms", duration * 1000);
  if (duration < 9.95) return fmt::format("{:.2g}s", duration);
  const long long whole = std::llround(duration);
  const auto two_units = [](long long large, char large_unit, long long small, char small_unit) {
    return fmt::format("{}{}", large, large_unit) + (small == 0 ? "" : fmt::format(" {}{}", small, small_unit));
  };
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return two_units(whole / 60, 'm', whole % 60, 's');
  if (whole < 86400) return two_units(whole / 3600, 'h', whole % 3600 / 60, 'm');
  return two_units(whole / 86400, 'd', whole % 86400 / 3600, 'h');
}

std::optional<int64_t> parse_size(std::string_view text) {
  const std::string typed = lower_case(trimmed(text));
  const size_t digits = std::min(typed.find_first_not_of("0123456789."), typed.size());
  const std::string_view unit = trimmed(std::string_view(typed).substr(digits));
  double number = 0;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + digits, number);
  if (error != std::errc() || end != typed.data() + digits) return std::nullopt;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool is_its_unit = unit == prefix || unit == prefix + "b" || (!prefix.empty() && unit == prefix + "ib");
    // A fraction of a byte is more likely a missing unit.
    if (is_its_unit && number < 0x1p63 && (!prefix.empty() || number == std::floor(number)))
      return static_cast<int64_t>(number);
    number *= 1024;
  }
  return std::nullopt;
}

}  // namespace grinder
