#include "agent/process/test_user.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace grinder {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

std::optional<User> chosen_user;
thread_local FileRights::Of current_rights = FileRights::agent;

void add_other_groups(User& user) {
  const File file(std::fopen("/etc/group", "re"), std::fclose);
  while (const group* entry = file ? fgetgrent(file.get()) : nullptr) {
    for (char** member = entry->gr_mem; *member != nullptr; ++member) {
      if (user.name == *member) user.groups.push_back(entry->gr_gid);
    }
  }
}

void take_rights(FileRights::Of whose) {
  if (!chosen_user || whose == current_rights) return;
  current_rights = whose;
  const bool as_user = whose == FileRights::tests;
  // Not through glibc, which would change the groups of every thread.
  syscall(SYS_setgroups, as_user ? chosen_user->groups.size() : 0, chosen_user->groups.data());
  setfsgid(as_user ? chosen_user->groups[0] : getegid());
  setfsuid(as_user ? chosen_user->id : geteuid());
}

}  // namespace

User find_user(const std::string& name) {
  const auto parts = split(name, ':');
  const auto is_id = [](std::string_view text) {
    return to_integer(text).value_or(-1) >= 0 && *to_integer(text) < UINT32_MAX;
  };
  if (parts.size() == 2 && is_id(parts[0]) && is_id(parts[1])) {
    return {std::string(parts[0]),
            "/",
            static_cast<uid_t>(*to_integer(parts[0])),
            {static_cast<gid_t>(*to_integer(parts[1]))}};
  }
  const File file(std::fopen("/etc/passwd", "re"), std::fclose);
  while (const passwd* entry = file ? fgetpwent(file.get()) : nullptr) {
    if (name != entry->pw_name && to_integer(name) != entry->pw_uid) continue;
    User user{entry->pw_name, entry->pw_dir, entry->pw_uid, {entry->pw_gid}};
    add_other_groups(user);
    return user;
  }
  throw BadInput("--run-as", "/etc/passwd has no user " + name + "; for one from elsewhere, give UID:GID");
}

void set_test_user(User user) {
  if (geteuid() != 0) throw BadInput("--run-as", "only root can run tests as another user");
  if (user.id == 0) throw BadInput("--run-as", "that user is root");
  chosen_user = std::move(user);
  const FileRights rights(FileRights::tests);
  // A second call tells whether the first worked.
  if (static_cast<uid_t>(setfsuid(chosen_user->id)) != chosen_user->id)
    throw BadInput("--run-as", "this process may not change its user");
}

const std::optional<User>& test_user() {
  return chosen_user;
}

FileRights::FileRights(Of whose) : before_(current_rights) {
  take_rights(whose);
}

FileRights::~FileRights() {
  take_rights(before_);
}

}  // namespace grinder
