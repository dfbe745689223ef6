#pragma once

#include <map>
#include <mutex>
#include <string>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

// Bare copies of the repositories that grinds name, so that each later commit costs only a fetch. A user's own checkout
// is only ever read. Threads may share it. Failures throw BadInput with git's words.
class GitMirrors {
 public:
  GitMirrors(std::string directory, Strings allowed_hosts)
      : directory_(std::move(directory)), allowed_hosts_(std::move(allowed_hosts)) {}

  // The commit that the ref names now.
  std::string resolve(const std::string& url, const std::string& ref);

  // The first parents from just after `older` up to `newer`, oldest first. Both must have been resolved. There are none
  // unless `older` is an ancestor of `newer`.
  Strings commits_between(const std::string& url, const std::string& older, const std::string& newer);
  // Leaves out those that the mirror does not have.
  std::vector<CommitNote> notes_on(const std::string& url, const Strings& commits);

  // Writes the files of the commit and of its submodules, without .git. Returns the commit's time.
  int64_t check_out(const std::string& url, const std::string& commit, const std::string& destination, int depth = 0);

 private:
  std::string mirror_of(const std::string& url) const;
  void update(const std::string& url, const std::string& commit);
  void check_out_submodules(const std::string& url, const std::string& commit, const std::string& destination,
                            int depth);

  std::string directory_;
  Strings allowed_hosts_;
  std::mutex mutex_;
  std::map<std::string, std::mutex> updating_;
};

}  // namespace grinder
