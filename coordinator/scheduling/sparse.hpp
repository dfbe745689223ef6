#pragma once

#include <memory>

namespace grinder {

// A value that is nearly always as it was made. Until it is changed, it takes only a pointer's room.
template <class Value>
class Sparse {
 public:
  const Value* operator->() const {
    static const Value unchanged;
    return value_ ? value_.get() : &unchanged;
  }

  Value& change() {
    if (!value_) value_ = std::make_unique<Value>();
    return *value_;
  }

  void reset() { value_.reset(); }

 private:
  std::unique_ptr<Value> value_;
};

}  // namespace grinder
