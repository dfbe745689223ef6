#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/link/backlog.hpp"
#include "agent/runner/context.hpp"
#include "agent/runner/secrets.hpp"
#include "schema/archive/archive.hpp"

namespace grinder {

// The files to keep from one run.
class KeptFiles {
 public:
  explicit KeptFiles(const Secrets& secrets) : secrets_(secrets) {}

  // Named by the path below `base`, after `prefix`. Files past the limits, or with a secret in them, are left out.
  void add(const Strings& paths, const std::string& base, const std::string& prefix = "");
  void add(const FileMatches& matches, const std::string& base, const std::string& prefix = "");

  // Offers them to the coordinator, uploads them if it wants them, and notes that in the result.
  void deliver(const AgentContext& agent, GrindContext& grind, const Task& task, const std::string& scratch,
               const Interrupt& interrupt, RunResult& result) const;

 private:
  std::string unused_name(std::string wanted, const std::string& path);

  const Secrets& secrets_;
  std::vector<TreeEntry> entries_;
  std::vector<KeptFile> listing_;
  std::set<std::string> real_paths_;
  std::set<std::string> names_;
  std::map<std::string, int> last_numbers_;  // By base name.
  std::string unreadable_;                   // Why the first file that could not be read is missing.
  int64_t bytes_ = 0;
  bool overflowed_ = false;
  bool withheld_ = false;
};

}  // namespace grinder
