#include "agent/daemon/work_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "agent/process/test_user.hpp"
#include "schema/base/error.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr std::array folders_of_tests = {"/grinds", "/slots", "/cache", "/setups"};

// Everything in these folders is removed sooner or later, so they must not be somebody else's. The lock file says
// so, unless a clean-up job has taken it.
void check_is_an_agents(const std::string& directory) {
  static const Pattern own_name{R"(\A(?:\d{3}|stuck-[0-9a-f]{8}|[0-9a-f]{12}(?:\.[a-z]+)?|[0-9a-f]{64}(?:\.part)?)\z)"};
  if (path_exists(directory + "/agent.lock")) return;
  const auto refuse = [&](const char* name) {
    throw BadInput("--work", directory + name + " exists and is not an agent's");
  };
  for (const char* folder : folders_of_tests) {
    const Strings names = list_directory(directory + folder);
    const bool is_ours =
        std::all_of(names.begin(), names.end(), [](const std::string& name) { return own_name.found_in(name); });
    if (path_exists(directory + folder) && (!is_ours || !is_directory(directory + folder))) refuse(folder);
  }
  const std::string spool =
      path_exists(directory + "/spool") ? try_read_file(directory + "/spool", 100).value_or("?") : "";
  if (!spool.empty() && !trimmed(spool).starts_with(R"({"grind":)")) refuse("/spool");
}

// The directory itself and the spool stay root's, so the user can neither forge results nor swap these for links.
void share_with(const User& user, const std::string& directory) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0 || status.st_uid != 0)
    throw BadInput("--work", directory + " must be root's, to run tests as another user");
  if (chmod(directory.c_str(), 0711) != 0) throw_errno("cannot open up " + directory);
  for (const char* name : folders_of_tests) {
    const std::string path = directory + name;
    if (lstat(path.c_str(), &status) == 0 && status.st_uid != user.id) remove_tree(path);
    make_directories(path);
    if (lchown(path.c_str(), user.id, user.groups[0]) != 0) throw_errno("cannot give away " + path);
  }
  const FileRights rights(FileRights::tests);
  if (!is_directory(directory + "/slots"))
    throw BadInput("--work", user.name + " cannot reach " + directory + "; use one such as /var/lib/grinder-agent");
}

bool is_usable_directory(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && (status.st_mode & S_IRWXU) == S_IRWXU;
}

void make_usable(const std::string& path) {
  if (is_usable_directory(path)) return;
  if (!is_directory(path)) unlink(path.c_str());
  make_directories(path);
  if (chmod(path.c_str(), S_IRWXU) != 0) throw_errno("cannot unlock " + path);
}

}  // namespace

WorkDirectory::WorkDirectory(std::string path) : path_(std::move(path)) {
  make_directories(path_);
  check_is_an_agents(path_);
  claim();
  const FileRights rights(FileRights::tests);
  for (const char* folder : {"/grinds", "/slots"}) {
    for (const std::string& name : list_directory(path_ + folder)) remove_tree(join({path_ + folder, name}, "/"));
  }
}

void WorkDirectory::claim() {
  make_usable(path_);
  if (!lock_ || is_unlinked(lock_)) {
    Fd lock = open_file(path_ + "/agent.lock", O_RDWR | O_CREAT);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) throw BadInput("--work", "another agent is using " + path_);
    lock_ = std::move(lock);
  }
  if (test_user()) share_with(*test_user(), path_);
  for (const char* folder : folders_of_tests) make_usable(path_ + folder);
}

bool WorkDirectory::is_whole() const {
  const auto is_usable = [this](const char* folder) { return is_usable_directory(path_ + folder); };
  return !is_unlinked(lock_) && std::all_of(folders_of_tests.begin(), folders_of_tests.end(), is_usable);
}

void WorkDirectory::mend() {
  if (!is_whole()) claim();
}

}  // namespace grinder
