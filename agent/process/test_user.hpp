#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

// A root agent can run tests as another user. That is one setting for the whole process.
namespace grinder {

struct User {
  std::string name;
  std::string home;
  uid_t id = 0;
  std::vector<gid_t> groups;  // Its own first.
};

// By name or number, from /etc/passwd and /etc/group alone: a static program cannot load the modules of other user
// databases. "UID:GID" needs no entry. Throws BadInput.
User find_user(const std::string& name);

// Call before any thread starts.
void set_test_user(User user);
const std::optional<User>& test_user();

// While it exists, this thread opens and makes files with the test user's rights, or with the agent's own. A test names
// the files that the agent reads and uploads, by pattern and by link, so root's rights there would be the test's too.
// Without a test user it does nothing.
class FileRights {
 public:
  enum Of : bool { agent, tests };
  explicit FileRights(Of whose);
  FileRights(const FileRights&) = delete;
  FileRights& operator=(const FileRights&) = delete;
  ~FileRights();

 private:
  Of before_;
};

}  // namespace grinder
