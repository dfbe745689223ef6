#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/reports/report.hpp"

// The TAP of node:test. As in its JUnit report, a case is a test without subtests, and its class is "test".
namespace grinder {

inline constexpr std::string_view node_case_class = "test";

// A file stands for its tests if it has none, or if its process failed. It is a case only if it failed, and goes by
// the last part of its path, which is the same in every run.
std::optional<std::string_view> node_case_name(std::string_view name, CaseResult result);

struct NodePoint {
  std::string name;
  CaseResult result = CaseResult::passed;
  size_t indent = 0;
  bool is_parent = false;
  bool only_subtests_failed = false;
};

class NodePointReader {
 public:
  // Gives a point at the last line of its block.
  std::optional<NodePoint> read(std::string_view line);

  // True after a point's own line, until the last line of its block.
  bool is_in_point() const { return point_.has_value(); }

 private:
  std::optional<NodePoint> point_;
  size_t last_indent_ = 0;
  bool is_from_node_ = false;
};

// Nothing unless node:test wrote all `points` at the margin of this text, or if there are too many cases to hold.
std::optional<Subtests> read_node_subtests(std::string_view text, size_t points);

}  // namespace grinder
