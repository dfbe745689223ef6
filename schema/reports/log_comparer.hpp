#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "schema/base/text.hpp"

namespace grinder {

// Compares logs by the shapes of their lines. A shape is the hash of a masked line. Masking is slow, so it is done
// once for all the lines that differ only in their numbers.
class LogComparer {
 public:
  using Shapes = std::unordered_set<uint64_t>;

  Shapes shapes_in(const Strings& logs);

  // Lines that every failing log prints and that are not usual; as printed in the first, in its order, and safe for a
  // terminal. A runner's banners and listings of source are left out.
  Strings distinctive_lines(const Strings& failing_logs, const Shapes& usual, size_t most);

  // The numbers, from 1 and by line feeds, of the lines of a log that are not usual.
  std::vector<int64_t> unusual_lines(std::string_view log, const Shapes& usual, size_t most);

 private:
  uint64_t shape_of(std::string_view line);
  bool is_unusual(std::string_view line, const Shapes& usual);

  std::unordered_map<uint64_t, uint64_t> shapes_by_outline_;
};

}  // namespace grinder
