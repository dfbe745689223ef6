#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/cases/observed_cases.hpp"

namespace grinder {

struct CaseListing {
  std::vector<ListedCase> cases;
  bool is_final = false;  // It has more to it than the runner's listing, which never replaces it.
};

// What an agent's slots have found out about a grind's test cases, so that only its first runs pay for that.
// `build` tells apart the variants, and the candidates of a bisection.
class CaseKnowledge {
 public:
  // Null if there is none yet.
  std::shared_ptr<const CaseListing> list_of(const std::string& build);
  // Returns the best that is now known.
  std::shared_ptr<const CaseListing> remember(const std::string& build, CaseListing list);

  // Whether the file is a program that is built with GoogleTest.
  bool is_googletest(const std::string& build, const std::string& path);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const CaseListing>> lists_;
  std::map<std::string, bool> programs_;
};

}  // namespace grinder
