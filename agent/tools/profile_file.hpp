#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "schema/model/profile.hpp"

namespace grinder {

struct ProfileHeader {
  std::string command;
  int64_t part = 1;  // Which of its process's dumps the file starts with.
};

// Adds up files in Cachegrind's or Callgrind's format.
class ProfileSum {
 public:
  // Throws BadInput unless the file is whole, has the same events as the others, and its costs add up to the total that
  // it states. The sum is then of no further use.
  ProfileHeader add(std::string_view text, const std::string& path);

  Profile finish() const;

  // A forked child has its parent's command.
  bool repeats_a_command() const { return repeats_a_command_; }

 private:
  friend class ProfileReader;

  // The name, what tells it from its namesakes, and whether it is the loader's.
  using FunctionKey = std::tuple<std::string, std::string, bool>;

  Profile profile_;
  std::map<FunctionKey, FunctionCost> functions_;
  std::set<std::string> commands_;
  bool repeats_a_command_ = false;
};

}  // namespace grinder
