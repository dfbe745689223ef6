#pragma once

#include <vector>

#include "schema/model/parameters.hpp"

namespace grinder {

// A test that failed in a report, and the parameters that make a target run it.
struct FailedTest {
  std::string name;
  Parameters parameters;
};

struct RedBuild {
  std::vector<FailedTest> tests;
  Strings warnings;
};

// `target` is as the API shows it. The case goes into its parameter `key`. `given` are the user's own parameters, which
// win over what the report says of the JDK. A grind that `judges_by_case` runs the whole suite, so it can be about a
// subtest too. No I/O; throws BadInput.
RedBuild read_red_build(std::string_view bytes, const std::string& file_name, const Json& target,
                        const std::string& key, const Json& given, bool judges_by_case);

}  // namespace grinder
