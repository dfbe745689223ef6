#include "schema/model/chaos.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/model/duration.hpp"
#include "schema/model/field_checks.hpp"

namespace grinder {
namespace {

constexpr size_t max_pause_places = 64;
constexpr size_t max_place_bytes = 1000;
constexpr Seconds longest_ordered_pause = 60;

// Pauses find the most. The two that slow a run down, or its neighbours, are drawn seldom.
constexpr std::array<double, condition_names.size()> chances_among_all = {0.6, 0.3, 0.15, 0.1, 0.3, 0.3,
                                                                          0.3, 0.3, 0.3,  0.2, 0.3};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The first colon of "ns::function" or "main.c:12" ends no call.
std::string take_call(std::string_view& text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  if (end == 0 || end == std::string_view::npos || text[end] != ':') return "";
  const std::string_view rest = text.substr(end + 1);
  if (rest.starts_with(':') || to_integer(rest)) return "";
  return std::string(std::exchange(text, rest).substr(0, end));
}

Seconds pause_length(std::string_view text) {
  const std::optional<Seconds> length = parse_duration(text);
  if (!length || *length <= 0 || *length > longest_ordered_pause)
    throw BadInput("", fmt::format("expected main, worker or a time up to 60s after the comma, got \"{}\"", text));
  return *length;
}

Json pause_json(const ListedPause& pause) {
  const bool has_source = !pause.file.empty();
  return Json::object({{"call", pause.call},
                       {"side", pause.after ? "after" : "before"},
                       {"function", pause.function},
                       {"file", has_source ? Json(pause.file) : Json()},
                       {"line", has_source ? Json(pause.line) : Json()},
                       {"place", pause.place},
                       {"count", pause.count},
                       {"seconds", pause.longest}});
}

ListedPause parse_listed_pause(const Field& field) {
  return {field["call"].text(max_place_bytes),
          field["side"].text() == "after",
          field["function"].text(max_place_bytes),
          field["file"] ? field["file"].text(max_place_bytes) : "",
          field["line"] ? field["line"].integer(0, INT32_MAX) : 0,
          field["place"].text(max_place_bytes),
          field["count"].integer(0, INT32_MAX),
          field["seconds"].number(0, 1e9)};
}

}  // namespace

ConditionSet conditions_named(const Strings& names) {
  ConditionSet conditions;
  for (const std::string& name : names) {
    for (size_t index = 0; index < conditions.size(); ++index) {
      if (name == all_conditions || name == condition_names[index]) conditions.set(index);
    }
  }
  return conditions;
}

Strings names_of(ConditionSet conditions) {
  Strings names;
  for (size_t index = 0; index < conditions.size(); ++index) {
    if (conditions[index]) names.emplace_back(condition_names[index]);
  }
  return names;
}

double chance_of_drawing(size_t condition, ConditionSet offered) {
  return !offered[condition] ? 0 : offered.all() ? chances_among_all[condition] : 0.5;
}

ConditionSet draw_conditions(ConditionSet offered, int64_t seed) {
  ConditionSet drawn;
  for (uint64_t state = scramble(seed); offered.any() && drawn.none();) {
    for (size_t index = 0; index < drawn.size(); ++index) {
      state = scramble(state);
      drawn[index] = std::ldexp(static_cast<double>(state >> 11), -53) < chance_of_drawing(index, offered);
    }
  }
  return drawn;
}

PausePlace parse_pause_place(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  std::string_view head = parts.empty() ? "" : trimmed(parts[0]);
  PausePlace place;
  if (take_prefix(head, "before:")) {
    place.after = false;
  } else if (take_prefix(head, "after:")) {
    place.after = true;
  }
  place.call = take_call(head);
  if (const size_t plus = head.rfind('+'); plus != std::string_view::npos) {
    place.lines_in = to_integer(head.substr(plus + 1));
    if (place.lines_in) head = head.substr(0, plus);
  }
  place.where = head;
  if (place.where.empty() || printable(text) != text)
    throw BadInput("", "expected a place such as after:pthread_mutex_unlock:in_stock, a function, or FILE:LINE");
  for (size_t index = 1; index < parts.size(); ++index) {
    const std::string_view part = trimmed(parts[index]);
    if (part == "main" || part == "worker") {
      place.in_worker = part == "worker";
    } else {
      place.length = pause_length(part);
    }
  }
  return place;
}

std::string text_of_place(const PausePlace& place) {
  std::string text = !place.after ? "" : *place.after ? "after:" : "before:";
  if (!place.call.empty()) text += place.call + ":";
  text += place.where;
  if (place.lines_in) text += fmt::format("+{}", *place.lines_in);
  if (place.in_worker) text += *place.in_worker ? ",worker" : ",main";
  if (place.length) text += fmt::format(",{:g}ms", *place.length * 1000);
  return text;
}

Json to_json(const ChaosRecord& record) {
  Json pauses = Json::array();
  for (const ListedPause& pause : record.pauses) pauses.push(pause_json(pause));
  return Json::object({{"drawn", names_of(record.drawn)},
                       {"unable", names_of(record.unable)},
                       {"stall_seconds", record.stall},
                       {"taken_seconds", record.taken},
                       {"settings", record.settings},
                       {"pauses", pauses},
                       {"unlisted_pauses", record.unlisted_pauses}});
}

ChaosRecord parse_chaos_record(const Field& field) {
  ChaosRecord record{conditions_named(field["drawn"].texts()), conditions_named(field["unable"].texts()),
                     field["stall_seconds"].number(0, 1e9), field["taken_seconds"].number(0, 1e9)};
  record.unable &= record.drawn;
  for (const auto& [name, setting] : field["settings"].members()) {
    if (conditions_named({name}).count() == 1) record.settings[name] = setting.text(max_place_bytes);
  }
  for (const Field& pause : field["pauses"].items(max_listed_pauses))
    record.pauses.push_back(parse_listed_pause(pause));
  record.unlisted_pauses = field["unlisted_pauses"].integer(0, UINT32_MAX);
  return record;
}

Strings lines_of(const ChaosRecord& record, size_t most_pauses) {
  Strings lines;
  if (record.drawn.any()) lines.push_back("Drew " + join(names_of(record.drawn), ", "));
  if (record.unable.any()) lines.back() += " (" + join(names_of(record.unable), ", ") + " could not act)";
  for (const auto& [name, setting] : record.settings) lines.push_back(fmt::format("{}: {}", name, setting));
  int64_t unlisted = record.unlisted_pauses;
  for (size_t index = 0; index < record.pauses.size(); ++index) {
    const ListedPause& pause = record.pauses[index];
    if (index >= most_pauses) {
      unlisted += pause.count;
      continue;
    }
    lines.push_back(fmt::format("Paused {} in {}{}: --pause-at {}", stall_text(pause.longest), pause.function,
                                pause.file.empty() ? "" : fmt::format(" ({}:{})", pause.file, pause.line),
                                shell_words({pause.place})));
  }
  if (unlisted > 0) lines.push_back("and " + count_of(unlisted, "more pause"));
  return lines;
}

std::string stall_text(Seconds stall) {
  if (stall >= 1) return fmt::format("{:.1f} s", stall);
  return fmt::format("{:.{}f} ms", stall * 1000, stall < 0.0001 ? 3 : stall < 0.01 ? 1 : 0);
}

Json check::chaos(const Field& field) {
  Strings names;
  for (const std::string& item : list(field).texts()) {
    for (const std::string_view part : split(item, ',')) {
      const std::string& name = names.emplace_back(lower_case(trimmed(part)));
      if (conditions_named({name}).any()) continue;
      field.refuse(fmt::format("there is no condition \"{}\"; there are all, {}", shortened(printable(name), 100),
                               join(names_of(ConditionSet().set()), ", ")));
    }
  }
  const ConditionSet conditions = conditions_named(names);
  return conditions.all() ? Strings{std::string(all_conditions)} : names_of(conditions);
}

Json check::pause_places(const Field& field) {
  Json places = list(field);
  if (places.items().size() > max_pause_places) field.refuse(fmt::format("the limit is {} places", max_pause_places));
  for (const Json& place : places.items()) {
    if (place.text().size() > max_place_bytes) field.refuse("a place has at most 1,000 bytes");
    try {
      parse_pause_place(place.text());
    } catch (const BadInput& error) {
      field.refuse(error.what());
    }
  }
  return places;
}

}  // namespace grinder
