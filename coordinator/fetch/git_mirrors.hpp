#pragma once

#include <string>

#include "coordinator/fetch/local_repository.hpp"
#include "coordinator/fetch/turns.hpp"
#include "coordinator/scheduling/records.hpp"
#include "schema/base/error.hpp"

namespace grinder {

// The repository was read, and the ref is at fault.
class NoSuchCommit : public BadInput {
 public:
  using BadInput::BadInput;
};

// Bare copies of the repositories that grinds name, so that each later commit costs only a fetch. A user's own checkout
// is only ever read. Threads may share it. Failures throw BadInput with git's words, or Unreachable.
class GitMirrors {
 public:
  GitMirrors(std::string directory, const FetchSettings& settings)
      : directory_(std::move(directory)), settings_(settings) {}

  // The commit that the ref names now.
  std::string resolve(const std::string& url, const std::string& ref);

  // The first parents from just after `older` up to `newer`, oldest first. Both must have been resolved. There are none
  // unless `older` is an ancestor of `newer`.
  Strings commits_between(const std::string& url, const std::string& older, const std::string& newer) const;
  // Of two commits that have been resolved. A shallow clone may not reach back to one.
  std::optional<std::string> common_ancestor(const std::string& url, const std::string& one,
                                             const std::string& other) const;
  // Whether a resolved commit is now in the history of `ref`, or of a ref that fits one of the patterns.
  bool is_on_any(const std::string& url, const std::string& commit, const std::string& ref, const Strings& patterns);
  // Leaves out those that the mirror does not have.
  std::vector<CommitNote> notes_on(const std::string& url, const Strings& commits) const;

  // The mirror, once it has every file of the commit.
  Git with_files_of(const std::string& url, const std::string& commit);

 private:
  Git mirror_of(const std::string& url) const;
  void update(const std::string& url, const std::string& commit);
  void borrow_from(const LocalRepository& partial, const Git& mirror) const;

  std::string directory_;
  const FetchSettings& settings_;
  Turns updating_;
};

}  // namespace grinder
