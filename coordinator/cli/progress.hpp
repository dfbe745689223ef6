#pragma once

#include <string>

#include "coordinator/text/terminal.hpp"
#include "schema/base/clock.hpp"
#include "schema/base/json.hpp"

namespace grinder {

// On stderr: a bar that redraws itself on a terminal, and elsewhere a plain line now and then.
class Progress {
 public:
  Progress();
  ~Progress() { clear(); }

  void show(const Json& grind);
  // For progress that has no end to measure it by.
  void show_line(const std::string& status);
  // Says it once, however often it is called.
  void note(const std::string& text);
  void clear();
  Seconds polling_interval() const { return live_ ? 0.2 : 0.5; }

 private:
  bool live_;
  Style style_;
  bool drawn_ = false;
  Seconds started_;
  Seconds next_line_;
  std::string last_note_;
};

}  // namespace grinder
