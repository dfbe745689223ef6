#pragma once

#include "coordinator/hunting/findings.hpp"

// A hunt's findings in words. The terminal, the Markdown report and the dashboard all show these.
namespace grinder {

// "after pthread_mutex_unlock in in_stock (shop.c:11)"
std::string place_text(const ListedPause& pause);

// It completes "run it ...", as in "under chaos".
std::string approach_text(Approach approach);

// "Explained in 48s and 1,310 runs."
std::string headline_of(const HuntFindings& found, bool was_cancelled);

struct StoryLine {
  std::string label;  // "Needs"
  std::string text;
  GrindId grind = 0;  // Its evidence, if one grind is.
  std::string command;
  bool is_advice = false;  // The command is the point, and the text is a remark on it.
};

std::vector<StoryLine> story_of(const HuntFindings& found, GrindId hunt);

}  // namespace grinder
