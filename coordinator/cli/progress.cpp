#include "coordinator/cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "schema/model/duration.hpp"
#include "schema/model/spec.hpp"

namespace grinder {
namespace {

// With a stop rule and no -n, the million planned runs are a ceiling and not a goal.
bool is_open_ended(const Json& spec) {
  const bool is_search = !spec["search"].is_null() && spec["search"]["kind"].text() != "verify";
  return is_search || !spec["control"].is_null() ||
         (!spec["stop"].members().empty() && spec["runs"].integer() == default_runs_with_stop_rule);
}

double fraction_done(const Json& grind) {
  const Json& stop = grind["spec"]["stop"];
  const Json& total = grind["total"];
  double fraction = grind["finished_runs"].number() / std::max(1.0, grind["planned_runs"].number());
  const auto consider = [&](double done, const Json& goal) {
    fraction = std::max(fraction, goal.is_null() ? 0 : done / goal.number());
  };
  consider(total["failures"].number(), stop["failures"]);
  consider(total["outcomes"]["pass"].number(), stop["passes"]);
  if (!grind["seconds_left"].is_null() && is_open_ended(grind["spec"]))
    consider(stop["seconds"].number() - grind["seconds_left"].number(), stop["seconds"]);
  return std::clamp(fraction, 0.0, 1.0);
}

std::string status_of(const Json& grind, const Style& style) {
  const int64_t finished = grind["finished_runs"].integer() - grind["unstarted_runs"].integer();
  const int64_t failures = grind["total"]["failures"].integer();
  std::string text = is_open_ended(grind["spec"])
                         ? count_of(finished, "run")
                         : with_commas(finished) + " of " + count_of(grind["planned_runs"].integer(), "run");
  const std::string failed = with_commas(failures) + " failed";
  text += ", " + (failures > 0 ? style.bad(failed) : failed);
  if (const Json& control = grind["search"]["control"]; !control.is_null())
    text += "; the old build failed " + with_commas(control["failures"].integer());
  if (!grind["stopped_by"].is_null()) return text + ", finishing";
  if (!grind["seconds_left"].is_null())
    text += ", about " + format_duration(std::max(1.0, std::round(grind["seconds_left"].number()))) + " left";
  return text;
}

}  // namespace

Progress::Progress()
    : live_(is_terminal(STDERR_FILENO)),
      style_(Style::for_stream(STDERR_FILENO)),
      started_(steady_now()),
      next_line_(started_ + 5) {}

void Progress::show(const Json& grind) {
  if (!grind["waiting"].is_null()) note("Waiting: " + grind["waiting"].text());
  const std::string status = status_of(grind, style_);
  const auto room =
      static_cast<int64_t>(terminal_width(STDERR_FILENO)) - static_cast<int64_t>(display_width(status)) - 4;
  const int64_t width = std::min<int64_t>(room, 30);
  if (!live_ || width < 5) return show_line(status);
  const auto filled = static_cast<int64_t>(fraction_done(grind) * static_cast<double>(width));
  show_line("[" + std::string(filled, '#') + style_.dim(std::string(width - filled, '-')) + "] " + status);
}

void Progress::show_line(const std::string& status) {
  if (!live_) {
    if (steady_now() < next_line_) return;
    // Further apart as it goes on, so that a night's grind does not fill a build log.
    next_line_ = steady_now() + std::clamp((steady_now() - started_) / 2, 10.0, 300.0);
    return tell(status);
  }
  const size_t room = terminal_width(STDERR_FILENO) - 1;
  fmt::print(stderr, "\r{}\x1b[K", display_width(status) > room ? shortened(without_escapes(status), room) : status);
  drawn_ = true;
}

void Progress::note(const std::string& text) {
  if (std::exchange(last_note_, text) == text) return;
  clear();
  tell(printable(text));
}

void Progress::clear() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace grinder
