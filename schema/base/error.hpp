#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace grinder {

// Input from outside that cannot be accepted. The message starts with the field, where there is one.
class BadInput : public std::runtime_error {
 public:
  BadInput(std::string field, const std::string& problem)
      : std::runtime_error(field.empty() ? problem : field + ": " + problem), field_(std::move(field)) {}

  const std::string& field() const { return field_; }
  // The message without the field.
  std::string problem() const { return std::string(what()).substr(field_.empty() ? 0 : field_.size() + 2); }

 private:
  std::string field_;
};

[[noreturn]] inline void throw_errno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

}  // namespace grinder
