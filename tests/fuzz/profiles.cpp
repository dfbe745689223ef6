// The input is the Cachegrind or Callgrind files of one run, with a form feed between them.
#include <algorithm>

#include "agent/tools/profile_file.hpp"
#include "tests/fuzz/support.hpp"

namespace grinder::fuzz {
namespace {

std::optional<Profile> sum_of(const std::vector<std::string_view>& files) {
  return accepted([&] {
    ProfileSum sum;
    for (const std::string_view file : files) sum.add(file, "out/profile");
    return sum.finish();
  });
}

void check_counts(const Profile& profile) {
  require(profile.totals.size() == profile.events.size(), "each event has a total");
  std::vector<int64_t> left = profile.totals;
  for (const FunctionCost& function : profile.functions) {
    require(is_printable_line(function.name, max_function_name_bytes), "a function's name is one printable line");
    require(function.self.size() == left.size(), "a function has a cost for each event");
    for (size_t i = 0; i < left.size(); ++i) {
      left[i] -= function.self[i];
      require(function.self[i] >= 0 && left[i] >= 0, "the functions cost no more than the total");
      if (function.inclusive.empty()) continue;
      require(function.inclusive.at(i) <= profile.totals[i], "no inclusive cost is above the total");
    }
  }
  const auto costs_more = [](const FunctionCost& a, const FunctionCost& b) { return a.self > b.self; };
  require(std::is_sorted(profile.functions.begin(), profile.functions.end(), costs_more), "the costliest come first");
}

// A profile that the coordinator refused would take the rest of its message with it.
void check_delivery(const Profile& profile) {
  const Profile received = parse_profile(Field(Json::parse(to_json(profile).dump())));
  require(received.events == profile.events && received.totals == profile.totals, "the totals arrive unchanged");
  require(received.functions == profile.functions, "the functions arrive unchanged");
}

void check_order(std::vector<std::string_view> files, const Profile& profile) {
  if (files.size() < 2) return;
  std::reverse(files.begin(), files.end());
  const std::optional<Profile> reversed = sum_of(files);
  require(reversed && reversed->totals == profile.totals && reversed->functions == profile.functions,
          "the order of the files makes no difference");
}

}  // namespace
}  // namespace grinder::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace grinder::fuzz;
  const std::vector<std::string_view> files = grinder::split(as_text(data, size), '\f');
  if (const auto profile = sum_of(files)) {
    check_counts(*profile);
    check_delivery(*profile);
    check_order(files, *profile);
  }
  return 0;
}
