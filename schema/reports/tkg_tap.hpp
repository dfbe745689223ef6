#pragma once

#include <map>
#include <optional>
#include <string>

#include "schema/base/text.hpp"

namespace grinder {

// What TKG's TAP says beyond its test points, each of which is a whole target.
struct TkgTap {
  std::string jdk_version;
  std::string jdk_impl;
  Strings custom_tests;                         // What a custom target was asked to run.
  std::map<std::string, Strings> failed_tests;  // By target.
};

// Nothing if TKG did not write it.
std::optional<TkgTap> read_tkg_tap(std::string_view bytes);

}  // namespace grinder
