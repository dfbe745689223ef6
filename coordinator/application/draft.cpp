#include "coordinator/application/draft.hpp"

#include <fmt/core.h>

#include "coordinator/store/reader.hpp"

namespace grinder {

NotFound no_such_grind(GrindId id, Reader& reader) {
  const std::vector<Inquiry> found = reader.inquiries({.id = id});
  if (found.empty()) return NotFound(fmt::format("there is no grind {}", id));
  return NotFound(fmt::format("{0} is a {1}, not a grind; grinder show {0} lists the grinds that it ran", id,
                              name_of(found[0].kind)));
}

}  // namespace grinder
