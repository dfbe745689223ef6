#pragma once

#include "schema/base/files.hpp"

namespace grinder {

// Reads a compressed file to its end, where its checksum is: a tar archive ends before that. Throws BadInput if the
// checksum is wrong, or if it holds more than `max_bytes`.
void check_compression(const Fd& file, int64_t max_bytes);

}  // namespace grinder
