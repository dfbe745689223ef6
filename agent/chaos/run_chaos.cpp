// Drawing a run's conditions and bringing them about.
#include "agent/chaos/run_chaos.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/process/noise.hpp"

namespace grinder {
namespace {

using enum ChaosCondition::Kind;

// For a place that gives no length. It outlasts the sleeps that tests commonly use in place of waiting.
constexpr Seconds usual_ordered_pause = 0.15;
constexpr size_t most_slowdown_on_one_core = 4;

std::string variable(const Environment& environment, const std::string& name) {
  return environment.contains(name) ? environment.at(name) : "";
}

void add_to_list(Environment& environment, const std::string& name, const std::string& item) {
  std::string& list = environment[name];
  list += (list.empty() ? "" : ":") + item;
}

// Each pause takes between half of this and all of it. A window between two locks needs a millisecond, and a test that
// sleeps in place of waiting a few hundred. The longest cost the most time, and so are drawn least.
Seconds draw_pause_length(Luck& luck) {
  const size_t scale = luck.below(40);
  if (scale < 19) return luck.between(0.0002, 0.01);
  if (scale < 34) return luck.between(0.01, 0.13);
  return scale < 39 ? luck.between(0.13, 0.4) : luck.between(0.4, 1);
}

std::string locale_in(const Environment& environment) {
  for (const char* name : {"LC_ALL", "LC_NUMERIC", "LANG"}) {
    if (!variable(environment, name).empty()) return environment.at(name);
  }
  return "C";
}

const Strings& installed_locales(const RunTool& run_tool) {
  static const Strings names = [&] {
    Strings found;
    // It also complains there if the agent's own locale is missing.
    const std::string output = run_tool({"locale", "-a"}).value_or("");
    for (const std::string_view line : split(output, '\n')) {
      if (line.find(' ') == std::string_view::npos) found.emplace_back(line);
    }
    return found;
  }();
  return names;
}

}  // namespace

std::map<uint64_t, size_t> ChaosMemory::Sites::targets() const {
  std::set<size_t> exactly_known;
  for (const auto& [key, match] : matches) {
    if (match.is_exact) exactly_known.insert(match.place);
  }
  std::map<uint64_t, size_t> found;
  for (const auto& [key, match] : matches) {
    if (match.is_exact || !exactly_known.contains(match.place)) found[key] = match.place;
  }
  return found;
}

RunChaos::RunChaos(Setting setting, Command& command, int core) : setting_(std::move(setting)) {
  for (const std::string& place : setting_.variant.pause_at) places_.push_back(parse_pause_place(place));
  record_.drawn = draw_conditions(conditions_named(setting_.variant.chaos), setting_.seed);
  if (is_acting(one_core)) {
    const size_t cores = command.cpus.empty() ? allowed_cores().size() : command.cpus.size();
    if (cores == 1) give_up(ConditionSet().set(one_core), "the run has only one core anyway");
    slowdown_ = static_cast<double>(std::clamp<size_t>(cores, 1, most_slowdown_on_one_core));
    command.cpus = {command.cpus.empty() ? core : command.cpus[0]};
  }
  if (is_acting(noise) && setting_.variant.noise) give_up(ConditionSet().set(noise), "every run has --noise");
  if (is_acting(noise)) slowdown_ *= 2;
  set_surroundings(command.environment);
  if (is_acting(pauses) || is_acting(heap) || is_acting(short_io) || is_acting(file_order) || is_acting(clock) ||
      !places_.empty()) {
    preload(command);
  }
}

void RunChaos::note(ChaosCondition::Kind condition, std::string setting) {
  record_.settings[std::string(condition_names[condition])] = std::move(setting);
}

void RunChaos::give_up(ConditionSet conditions, const std::string& reason) {
  if ((conditions & record_.drawn).none()) return;
  record_.unable |= conditions & record_.drawn;
  // All that the grind may draw are named, so that it gets the same warning from every run.
  const Strings names = names_of(conditions & conditions_named(setting_.variant.chaos));
  warnings_.push_back(fmt::format("{} could not act, since {}. Such runs are no evidence about {}", join(names, ", "),
                                  reason, names.size() == 1 ? "it" : "them"));
}

// A test whose own spec fixes a variable does not have to cope with other values.
bool RunChaos::may_set(ChaosCondition::Kind condition, const Strings& variables) {
  for (const std::string& name : variables) {
    if (is_acting(condition) && setting_.variant.env.contains(name))
      give_up(ConditionSet().set(condition), "--env sets " + name);
  }
  return is_acting(condition);
}

void RunChaos::set_surroundings(Environment& environment) {
  if (may_set(time_zone, {"TZ"})) {
    Luck luck = luck_for(time_zone);
    const Zone zone = draw_zone(luck, zone_, static_cast<int64_t>(wall_now()));
    environment["TZ"] = path_exists("/usr/share/zoneinfo/" + zone.name) ? zone.name : zone.rule;
    zone_ = zone.offset;
    note(time_zone, "TZ=" + environment["TZ"]);
  }
  if (may_set(locale, {"LC_ALL", "LANG"})) {
    Luck luck = luck_for(locale);
    if (const auto other = draw_locale(luck, installed_locales(setting_.run_tool), locale_in(environment))) {
      note(locale, "LC_ALL=" + (environment["LC_ALL"] = *other));
    } else {
      give_up(ConditionSet().set(locale), "no other locale is installed");
    }
  }
  if (may_set(hash_seed, {"PYTHONHASHSEED", "PERL_HASH_SEED"})) {
    const std::string seed = std::to_string(1 + luck_for(hash_seed).below(INT32_MAX));
    environment["PYTHONHASHSEED"] = environment["PERL_HASH_SEED"] = seed;
    note(hash_seed, "PYTHONHASHSEED and PERL_HASH_SEED are " + seed);
  }
}

void RunChaos::draw_orders(Environment& environment) {
  orders_.seed = scramble(setting_.seed);
  if (is_acting(pauses)) {
    Luck luck = luck_for(pauses);
    orders_.pause_microseconds = static_cast<uint32_t>(draw_pause_length(luck) * 1e6);
    orders_.eagerness = static_cast<float>(luck.between(0.5, 4));
  }
  if (is_acting(heap)) {
    orders_.heap_byte = static_cast<uint8_t>(1 + luck_for(heap).below(254));
    // Blocks that go through a thread's cache are not filled.
    add_to_list(environment, "GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    note(heap, fmt::format("new memory is filled with {:#04x}, and freed memory with {:#04x}", orders_.heap_byte ^ 0xff,
                           orders_.heap_byte));
  }
  if (is_acting(short_io)) {
    orders_.short_io_one_in = std::array{1, 1, 2, 8}[luck_for(short_io).below(4)];
    const uint32_t one_in = orders_.short_io_one_in;
    note(short_io, one_in == 1 ? "every call" : fmt::format("one call in {}", one_in));
  }
  orders_.shuffles_listings = is_acting(file_order) ? 1 : 0;
}

void RunChaos::watch_places() {
  const Strings& calls = pausable_calls();
  for (const PausePlace& place : places_) {
    if (!place.call.empty() && std::find(calls.begin(), calls.end(), place.call) == calls.end())
      throw std::runtime_error(fmt::format("--pause-at knows no call {}; it knows {}", place.call, join(calls, " ")));
    for (size_t call = 0; call < calls.size(); ++call) {
      if (place.call.empty() || place.call == calls[call])
        orders_.watched[call] |= !place.after ? 3 : *place.after ? 2 : 1;
    }
  }
  const std::lock_guard lock(setting_.memory.mutex);
  for (const auto& [key, place] : setting_.memory.sites[setting_.build].targets()) {
    targets_.push_back({key, static_cast<uint32_t>(places_[place].length.value_or(usual_ordered_pause) * 1e6) + 1});
    places_of_targets_.push_back(place);
  }
}

void RunChaos::preload(Command& command) {
  Environment& environment = command.environment;
  const std::string path = environment.contains("PATH") ? environment["PATH"] : "/usr/local/bin:/usr/bin:/bin";
  own_obstacle_ = setting_.variant.tool.empty() ? obstacle_in_program(command.arguments[0], command.directory, path)
                                                : obstacle_valgrind;
  watch_places();
  if (own_obstacle_ == obstacle_valgrind || own_obstacle_ == obstacle_foreign) return;
  plan_.emplace(setting_.directory);
  draw_orders(environment);
  add_to_list(environment, "LD_PRELOAD", plan_->library());
  add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
  environment[CHAOS_PLAN_VARIABLE] = plan_->path();
}

void RunChaos::end(Environment& environment) {
  stop_freezing();
  if (!plan_) return;
  environment.erase(CHAOS_PLAN_VARIABLE);
  std::string& list = environment["LD_PRELOAD"];
  list.resize(list.size() - std::min(list.size(), plan_->library().size() + 1));
  if (list.empty()) environment.erase("LD_PRELOAD");
}

void RunChaos::start(pid_t supervisor) {
  if (plan_ && is_acting(clock)) {
    Luck luck = luck_for(clock);
    const Seconds now = wall_now();
    const Moment moment = draw_moment(luck, zone_, static_cast<int64_t>(now));
    orders_.began_at = static_cast<int64_t>(now);
    orders_.first_reading = moment.at * 1'000'000'000 - static_cast<int64_t>(moment.lead * 1e9);
    note(clock, fmt::format("first read {} before {}, at {}", stall_text(moment.lead), moment.name,
                            iso_time(static_cast<Seconds>(moment.at))));
  }
  if (plan_) plan_->begin(orders_, targets_);
  if (is_acting(freeze)) freezer_.emplace(supervisor, luck_for(freeze));
}

Seconds RunChaos::taken() const {
  // The test could write anything there, and must still come to an end.
  const Seconds paused = plan_ ? std::clamp(static_cast<double>(plan_->progress().paused) / 1e9, 0.0, 86400.0) : 0;
  return paused + (freezer_ ? freezer_->taken() : 0);
}

Seconds RunChaos::extended(Seconds limit) const {
  return limit * slowdown_ + taken();
}

void RunChaos::stop_freezing() {
  if (freezer_) freezer_->stop();
}

}  // namespace grinder
