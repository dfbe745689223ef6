#pragma once

namespace grinder {

const char* version();

}  // namespace grinder
