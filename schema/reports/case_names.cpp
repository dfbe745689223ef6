#include <algorithm>

#include "schema/base/text.hpp"
#include "schema/model/judgement.hpp"
#include "schema/reports/report.hpp"

namespace grinder {

std::string qualified_name(const Report& report, const TestCase& test) {
  if (!test.name.empty()) return qualified_name(test.suite, test.name);
  return qualified_name(test.suite, "test " + std::to_string(&test - report.cases.data() + test.left_out_before + 1));
}

std::string qualified_name(const std::string& suite, const std::string& name) {
  if (suite.empty() || suite == name) return name;
  // The suite gives way first, or a long one would make all its cases one.
  const size_t room = std::max(max_case_name_bytes - std::min(name.size() + 1, max_case_name_bytes), size_t{40});
  return shortened(shortened(suite, room) + "." + name, max_case_name_bytes);
}

}  // namespace grinder
