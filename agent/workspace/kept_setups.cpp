#include "agent/workspace/kept_setups.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "agent/process/test_user.hpp"
#include "schema/base/bytes.hpp"
#include "schema/base/clock.hpp"
#include "schema/base/version.hpp"

// Beside each directory ID lie ID.bytes, with its files' contents; ID.list, with its key, log and snapshot; and
// ID.lock, which holds how many bytes all of these take, and was last touched when it was last used.
namespace grinder {
namespace {

constexpr Seconds longest_unused = 3 * 86400;
constexpr std::string_view lock_ending = ".lock";

// Empty if another holds it.
Fd try_lock(const std::string& directory) {
  while (true) {
    Fd lock = open_file(directory + std::string(lock_ending), O_RDWR | O_CREAT);
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return {};
    if (!is_unlinked(lock)) return lock;
  }
}

// The list goes first, so that what is half removed is never used.
bool discard(const std::string& directory) {
  return remove_tree(directory + ".list") && remove_tree(directory + ".bytes") && remove_tree(directory);
}

bool discard_with_lock(const std::string& directory) {
  return discard(directory) && remove_tree(directory + std::string(lock_ending));
}

}  // namespace

SetupLease::SetupLease(KeptSetups& home, std::string directory, std::string key, Fd lock)
    : home_(home), directory_(std::move(directory)), key_(std::move(key)), lock_(std::move(lock)) {}

SetupLease::~SetupLease() {
  const FileRights rights(FileRights::tests);
  // After a clean-up job has taken the lock, the directory may be another grind's.
  if (!is_unlinked(lock_) && !reuse()) discard_with_lock(directory_);
  futimens(lock_.get(), nullptr);
  // A process that is being started may have a copy of the descriptor.
  flock(lock_.get(), LOCK_UN);
}

void SetupLease::store(const TreeSnapshot& snapshot, const std::string& log) const {
  replace_file(directory_ + ".list", fmt::format("{} {}\n{}{}", key_, log.size(), log, snapshot.text()));
}

std::optional<std::string> SetupLease::reuse() {
  try {
    const std::string list = read_file(directory_ + ".list");
    const size_t log_start = list.find('\n') + 1;
    if (!list.starts_with(key_)) throw std::runtime_error("it is of other inputs");
    std::string log = list.substr(log_start, std::stoul(list.substr(key_.size(), log_start - key_.size())));
    TreeSnapshot snapshot = TreeSnapshot::parse(std::string_view(list).substr(log_start + log.size()));
    if (snapshot.restore(directory_, open_file(directory_ + ".bytes", O_RDONLY))) store(snapshot, log);
    return log;
  } catch (const std::exception&) {
    // Whatever is wrong with it, a new set-up puts right.
    discard(directory_);
    return std::nullopt;
  }
}

void SetupLease::keep(const std::string& log, const Interrupt& interrupt) {
  constexpr int64_t room_for_runs = int64_t{256} << 20;
  const TreeSnapshot snapshot = TreeSnapshot::of(directory_);
  const int64_t bytes = snapshot.bytes_on_disk() + snapshot.bytes_of_files() + std::ssize(log);
  const auto note_size = [this](int64_t size) {
    write_all(open_file(directory_ + std::string(lock_ending), O_WRONLY | O_TRUNC).get(), std::to_string(size));
  };
  if (bytes > home_.max_bytes())
    throw std::runtime_error("with its copy it would take " + count_of(bytes, "byte") + ", more than --setups-size");
  try {
    // First, so that two slots cannot both count on the same room.
    note_size(bytes);
    if (!home_.trim_to(home_.max_bytes())) throw std::runtime_error("those in use fill the agent's --setups-size");
    if (free_bytes(directory_).value_or(INT64_MAX) < bytes + room_for_runs)
      throw std::runtime_error("the disk is too full");
    snapshot.save_contents(directory_, open_file(directory_ + ".bytes", O_WRONLY | O_CREAT | O_TRUNC), interrupt);
    store(snapshot, log);
  } catch (const std::runtime_error&) {
    remove_tree(directory_ + ".bytes");
    note_size(0);
    throw;
  }
}

std::shared_ptr<SetupLease> KeptSetups::lease(std::string_view inputs, const std::function<void()>& await_releases) {
  // Nothing here is synced to disk, so nothing is trusted after the machine has restarted.
  static const std::string boot = try_read_file("/proc/sys/kernel/random/boot_id").value_or(random_hex(16));
  const std::string key = sha256_hex(fmt::format("{} {} {}", version(), boot, inputs));
  make_directories(directory_);
  for (int copy = 0;; ++copy) {
    std::string directory = fmt::format("{}/{}", directory_, sha256_hex(key + std::to_string(copy)).substr(0, 12));
    Fd lock = try_lock(directory);
    if (!lock) {
      await_releases();
      lock = try_lock(directory);
    }
    if (lock) return std::make_shared<SetupLease>(*this, std::move(directory), key, std::move(lock));
  }
}

bool KeptSetups::trim_to(int64_t bytes) {
  const FileRights rights(FileRights::tests);
  std::vector<std::tuple<time_t, long, int64_t, std::string>> kept;
  int64_t total = 0;
  for (const std::string& name : try_list_directory(directory_).value_or(Strings())) {
    const std::string path = join({directory_, name}, "/");
    struct stat status{};
    if (!name.ends_with(lock_ending) || stat(path.c_str(), &status) != 0) continue;
    const int64_t size = to_integer(try_read_file(path, 20).value_or("")).value_or(0);
    total += size;
    kept.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, size,
                      path.substr(0, path.size() - lock_ending.size()));
  }
  std::sort(kept.begin(), kept.end());
  for (const auto& [used_at, nanoseconds, size, directory] : kept) {
    // One without a list is being built, or its agent was killed while it was.
    const bool is_stale =
        wall_now() - static_cast<Seconds>(used_at) > longest_unused || !path_exists(directory + ".list");
    if (total <= bytes && !is_stale) continue;
    try {
      if (const Fd lock = try_lock(directory); lock && discard_with_lock(directory)) total -= size;
    } catch (const std::system_error&) {
      // It still counts.
    }
  }
  return total <= bytes;
}

}  // namespace grinder
