#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// Holds the agent's directory, since two agents in one would send each other's results.
class WorkDirectory {
 public:
  // Makes it ready, for the test user too if there is one, and removes what a killed agent has left. Throws BadInput.
  explicit WorkDirectory(std::string path);

  // Puts back what a clean-up job or a test has removed or locked. Throws if it cannot.
  void mend();

 private:
  void claim();
  bool is_whole() const;

  std::string path_;
  Fd lock_;
};

}  // namespace grinder
