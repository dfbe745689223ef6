#pragma once

#include <array>
#include <optional>

#include "agent/preload/plan.h"
#include "schema/base/files.hpp"

namespace grinder {

// A slot's copy of the library, and the file that it shares with the run. The test can write to both, so the agent
// maps neither, and trusts nothing that it reads.
class PlanFile {
 public:
  // It uses the files that are in `directory`, if they are still whole.
  explicit PlanFile(const std::string& directory);

  const std::string& path() const { return path_; }
  const std::string& library() const { return library_; }

  // Fills in what the orders say of the library, and forgets the last run.
  void begin(chaos_orders orders, const std::vector<chaos_target>& targets);

  chaos_progress progress() const;
  std::vector<chaos_pause> pauses() const;
  std::vector<chaos_site> sites() const;
  Strings modules() const;
  std::vector<chaos_target> targets(size_t count) const;

 private:
  template <class Record>
  std::vector<Record> records(size_t offset, size_t count) const;

  std::string path_;
  std::string library_;
  Fd file_;
};

// What would keep the library out of this program. `search_path` is the run's PATH.
chaos_obstacle obstacle_in_program(const std::string& program, const std::string& directory,
                                   std::string_view search_path);

}  // namespace grinder
