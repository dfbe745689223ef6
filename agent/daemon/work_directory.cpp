#include "agent/daemon/work_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/process/test_user.hpp"
#include "schema/base/error.hpp"

namespace grinder {
namespace {

// The directory itself and the spool stay root's, so the user can neither forge results nor swap these for links.
void share_with(const User& user, const std::string& directory) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0 || status.st_uid != 0)
    throw BadInput("--work", directory + " must be root's, to run tests as another user");
  if (chmod(directory.c_str(), 0711) != 0) throw_errno("cannot open up " + directory);
  for (const char* name : {"/grinds", "/slots", "/cache"}) {
    const std::string path = directory + name;
    if (lstat(path.c_str(), &status) == 0 && status.st_uid != user.id) remove_tree(path);
    make_directories(path);
    if (lchown(path.c_str(), user.id, user.groups[0]) != 0) throw_errno("cannot give away " + path);
  }
  const FileRights rights(FileRights::tests);
  if (!is_directory(directory + "/slots"))
    throw BadInput("--work", user.name + " cannot reach " + directory + "; use one such as /var/lib/grinder-agent");
}

}  // namespace

Fd claim_work_directory(const std::string& directory) {
  const std::string lock_path = directory + "/agent.lock";
  make_directories(directory);
  const bool is_ours = path_exists(lock_path);
  for (const char* name : {"/grinds", "/slots", "/cache", "/spool"}) {
    if (!is_ours && path_exists(directory + name))
      throw BadInput("--work", directory + name + " exists and is not an agent's");
  }
  Fd lock = open_file(lock_path, O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) throw BadInput("--work", "another agent is using " + directory);
  if (test_user()) share_with(*test_user(), directory);
  const FileRights rights(FileRights::tests);
  for (const std::string& name : list_directory(directory + "/grinds"))
    remove_tree(join({directory, "grinds", name}, "/"));
  return lock;
}

}  // namespace grinder
