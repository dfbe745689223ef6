#include "agent/chaos/surroundings.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>

namespace grinder {
namespace {

namespace calendar = std::chrono;

constexpr int64_t hour = 3600;
constexpr int64_t day = 24 * hour;

calendar::year_month_day date_of(int64_t time) {
  return calendar::sys_days(calendar::days(time / day));
}

int64_t start_of(calendar::sys_days date) {
  return date.time_since_epoch().count() * day;
}

ZoneOffset fixed_offset(int64_t minutes) {
  return [minutes](int64_t /*time*/) { return minutes * 60; };
}

int64_t offset_of_berlin(int64_t time) {
  const auto change_in = [&](calendar::month month) {
    return start_of(date_of(time).year() / month / calendar::Sunday[calendar::last]) + hour;
  };
  return time >= change_in(calendar::March) && time < change_in(calendar::October) ? 2 * hour : hour;
}

std::optional<int64_t> next_change_of_offset(const ZoneOffset& zone, int64_t from) {
  int64_t after = from;
  while (zone(after) == zone(from)) {
    after += 7 * day;
    if (after > from + 370 * day) return std::nullopt;
  }
  for (int64_t before = after - 7 * day; after - before > 1;) {
    const int64_t middle = (before + after) / 2;
    (zone(middle) == zone(from) ? before : after) = middle;
  }
  return after;
}

std::string plain_locale_name(std::string name) {
  std::erase(name, '-');
  return name == "POSIX" || name.empty() ? "c" : lower_case(name);
}

bool has_decimal_comma(const std::string& locale) {
  const auto languages = split("de_DE de_AT fr_FR es_ES it_IT pt_ nl_ ru_ tr_ pl_ cs_ sv_ da_ fi_ nb_ en_DK", ' ');
  return std::any_of(languages.begin(), languages.end(), [&](auto language) { return locale.starts_with(language); });
}

}  // namespace

ZoneOffset own_zone_offset() {
  return [](int64_t time) -> int64_t {
    const time_t seconds = time;
    tm local{};
    return localtime_r(&seconds, &local) == nullptr ? 0 : local.tm_gmtoff;
  };
}

// At any time of day, one of the first two has another date than UTC.
Zone draw_zone(Luck& luck, const ZoneOffset& own, int64_t now) {
  static const std::vector<Zone> zones = {{"Pacific/Kiritimati", "<+14>-14", fixed_offset(840)},
                                          {"Pacific/Pago_Pago", "SST11", fixed_offset(-660)},
                                          {"Pacific/Marquesas", "<-0930>9:30", fixed_offset(-570)},
                                          {"Asia/Kathmandu", "<+0545>-5:45", fixed_offset(345)},
                                          {"Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3", offset_of_berlin}};
  size_t index = luck.below(2) == 0 ? luck.below(2) : luck.below(zones.size());
  if (zones[index].offset(now) == own(now)) index = (index + 1) % zones.size();
  return zones[index];
}

Moment draw_moment(Luck& luck, const ZoneOffset& zone, int64_t now) {
  const size_t scale = luck.below(8);
  const double lead = scale == 0 ? luck.between(1, 60) : scale < 3 ? luck.between(2e-6, 0.002) : luck.between(0.002, 1);
  const int64_t earliest = now + 3 * day;
  const calendar::year_month_day date = date_of(earliest + day);
  const auto locally = [&](calendar::sys_days first) { return start_of(first) - zone(start_of(first)); };
  const size_t kind = luck.below(8);
  if (kind == 0) return {earliest, lead, "a whole second"};
  if (kind == 1) return {start_of(date), lead, "midnight in UTC"};
  if (kind == 2) return {locally((date.year() + calendar::years(1)) / 1 / 1), lead, "the end of a year"};
  if (kind == 3) return {locally((date.year() / date.month() + calendar::months(1)) / 1), lead, "the end of a month"};
  if (const auto change = kind < 6 ? next_change_of_offset(zone, earliest) : std::nullopt)
    return {*change, lead, "a change of summer time"};
  return {locally(date), lead, "midnight"};
}

std::optional<std::string> draw_locale(Luck& luck, Strings installed, const std::string& own) {
  std::erase_if(installed, [&](const std::string& name) {
    return name.empty() || name == "POSIX" || plain_locale_name(name) == plain_locale_name(own);
  });
  if (luck.below(4) != 0 && std::any_of(installed.begin(), installed.end(), has_decimal_comma))
    std::erase_if(installed, [](const std::string& name) { return !has_decimal_comma(name); });
  return installed.empty() ? std::nullopt : std::optional(installed[luck.below(installed.size())]);
}

}  // namespace grinder
