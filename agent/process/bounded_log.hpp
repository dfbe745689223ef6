#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace grinder {

// Keeps the first and last bytes of any amount of output, exactly.
class BoundedLog {
 public:
  BoundedLog(size_t head_bytes, size_t tail_bytes) : head_bytes_(head_bytes), tail_bytes_(tail_bytes) {}

  void add(std::string_view bytes);
  // Between head and tail stands a line that says how much was cut, if any was.
  std::string take();

 private:
  size_t head_bytes_;
  size_t tail_bytes_;
  std::string head_;
  std::string ring_;
  size_t oldest_ = 0;
  int64_t cut_ = 0;
};

}  // namespace grinder
