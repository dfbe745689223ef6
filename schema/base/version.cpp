#include "schema/base/version.hpp"

namespace grinder {

const char* version() {
  return GRINDER_VERSION;
}

}  // namespace grinder
