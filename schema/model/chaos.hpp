#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "schema/base/clock.hpp"
#include "schema/base/field.hpp"

// What --chaos and --pause-at ask for, and what they did to a run. docs/chaos.md describes them.
namespace grinder {

// The numbers are stored, and a seed's draw depends on them, so they never change.
struct ChaosCondition {
  enum Kind : uint8_t {
    pauses,
    freeze,
    one_core,
    noise,
    heap,
    short_io,
    file_order,
    time_zone,
    clock,
    locale,
    hash_seed,
  };
};

inline constexpr std::array<std::string_view, 11> condition_names = {"pauses", "freeze",   "one-core",   "noise",
                                                                     "heap",   "short-io", "file-order", "time-zone",
                                                                     "clock",  "locale",   "hash-seed"};
inline constexpr std::string_view all_conditions = "all";

using ConditionSet = std::bitset<condition_names.size()>;

// Names that it does not know are left out.
ConditionSet conditions_named(const Strings& names);
Strings names_of(ConditionSet conditions);

// Each of `offered` is drawn by itself with this chance. A draw of nothing is made again.
double chance_of_drawing(size_t condition, ConditionSet offered);
ConditionSet draw_conditions(ConditionSet offered, int64_t seed);

// What --pause-at takes: [before:|after:][CALL:]WHERE[,main|,worker][,LENGTH]. WHERE is FILE:LINE, or a function,
// perhaps with +LINES.
struct PausePlace {
  std::optional<bool> after;  // Either side, if it is not set.
  std::string call;           // Any, if it is empty.
  std::string where;
  std::optional<bool> in_worker;
  std::optional<Seconds> length;
  // How far into the function the call is. If no such call is there, any in the function will do.
  std::optional<int64_t> lines_in;
};

// Throws BadInput.
PausePlace parse_pause_place(std::string_view text);
std::string text_of_place(const PausePlace& place);

// A run's pauses at one place.
struct ListedPause {
  std::string call;
  bool after = false;
  std::string function;
  std::string file;  // Empty without debug information.
  int64_t line = 0;
  std::string place;  // As --pause-at takes it.
  int64_t count = 0;
  Seconds longest = 0;
};

struct ChaosRecord {
  ConditionSet drawn;
  ConditionSet unable;  // Those of them that could not act. The run is no evidence about these.
  Seconds stall = 0;    // The longest pause or freeze.
  Seconds taken = 0;    // For how long some part of the run was held.
  // Only a run that failed has the rest.
  std::map<std::string, std::string> settings;  // By condition, in words: "Pacific/Kiritimati".
  std::vector<ListedPause> pauses;              // In the order in which they began.
  int64_t unlisted_pauses = 0;
};

inline constexpr size_t max_listed_pauses = 256;

Json to_json(const ChaosRecord& record);
ChaosRecord parse_chaos_record(const Field& field);

// What a run drew and where it paused, in words.
Strings lines_of(const ChaosRecord& record, size_t most_pauses = max_listed_pauses);

// "0.4 ms", "210 ms", "1.2 s"
std::string stall_text(Seconds stall);

namespace check {
Json chaos(const Field& field);
Json pause_places(const Field& field);
}  // namespace check

}  // namespace grinder
