#include "agent/chaos/plan_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "agent/preload/program_kind.h"
#include "schema/base/embedded.hpp"
#include "schema/base/error.hpp"

namespace grinder {

std::span<const EmbeddedFile> chaos_library();

namespace {

void read_own_elf_kind(uint8_t* kind) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it reads a header of a fixed size.
  chaos_elf_kind(chaos_library()[0].bytes.data(), kind);
}

std::string library_in_memory() {
  static const Fd memory = [] {
    Fd file(memfd_create("libgrinder-chaos.so", MFD_CLOEXEC));
    if (!file) throw_errno("cannot make the library of --chaos");
    write_all(file.get(), chaos_library()[0].bytes);
    return file;
  }();
  return fmt::format("/proc/{}/fd/{}", getpid(), memory.get());
}

// LD_PRELOAD cannot name a path with a space or a colon in it.
std::string library_in(const std::string& directory) {
  const EmbeddedFile& library = chaos_library()[0];
  std::string path = fmt::format("{}/{}", directory, library.name);
  struct statvfs mount{};
  if (path.find_first_of(" :$") != std::string::npos || path.size() >= chaos_path_bytes ||
      (statvfs(directory.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0)) {
    return library_in_memory();
  }
  if (!is_regular_file(path) || try_read_file(path, library.bytes.size() + 1) != library.bytes)
    replace_file(path, library.bytes, 0555);
  return path;
}

void write_at(const Fd& file, size_t offset, const void* bytes, size_t size) {
  if (pwrite(file.get(), bytes, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size))
    throw_errno("cannot write the plan of --chaos");
}

}  // namespace

PlanFile::PlanFile(const std::string& directory)
    : path_(directory + "/chaos-plan"),
      library_(library_in(directory)),
      file_(open_file(path_, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK)) {}

void PlanFile::begin(chaos_orders orders, const std::vector<chaos_target>& targets) {
  library_.copy(orders.library, sizeof orders.library - 1);
  read_own_elf_kind(orders.elf_kind);
  orders.target_count = static_cast<uint32_t>(std::min<size_t>(targets.size(), chaos_max_targets));
  const bool records_sites = std::any_of(std::begin(orders.watched), std::end(orders.watched), std::identity());
  // A hole in the file would kill the test with SIGBUS if the disk filled up, so a new file is written whole.
  const bool is_new = size_of(file_) != sizeof(chaos_plan);
  if (is_new && ftruncate(file_.get(), sizeof(chaos_plan)) != 0) throw_errno("cannot write the plan of --chaos");
  std::string bytes(is_new || records_sites ? sizeof(chaos_plan) : offsetof(chaos_plan, modules), '\0');
  std::memcpy(bytes.data(), &orders, sizeof orders);
  std::copy_n(reinterpret_cast<const char*>(targets.data()), orders.target_count * sizeof(chaos_target),
              &bytes[offsetof(chaos_plan, targets)]);
  write_at(file_, 0, bytes.data(), bytes.size());
}

template <class Record>
std::vector<Record> PlanFile::records(size_t offset, size_t count) const {
  std::vector<Record> found(count);
  const std::string bytes = read_at(file_, static_cast<int64_t>(offset), count * sizeof(Record));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(found.data()));
  return found;
}

chaos_progress PlanFile::progress() const {
  return records<chaos_progress>(offsetof(chaos_plan, progress), 1)[0];
}

std::vector<chaos_pause> PlanFile::pauses() const {
  auto all =
      records<chaos_pause>(offsetof(chaos_plan, pauses), std::min<size_t>(progress().pause_count, chaos_max_pauses));
  std::erase_if(all, [](const chaos_pause& pause) { return pause.microseconds == 0; });
  return all;
}

std::vector<chaos_site> PlanFile::sites() const {
  auto all = records<chaos_site>(offsetof(chaos_plan, sites), chaos_max_sites);
  // The run may have ended in the middle of writing one.
  std::erase_if(all, [](const chaos_site& site) { return site.key == 0 || site.stack.depth == 0; });
  return all;
}

std::vector<chaos_target> PlanFile::targets(size_t count) const {
  return records<chaos_target>(offsetof(chaos_plan, targets), std::min<size_t>(count, chaos_max_targets));
}

Strings PlanFile::modules() const {
  Strings paths;
  for (const auto& path : records<std::array<char, chaos_path_bytes>>(offsetof(chaos_plan, modules), chaos_max_modules))
    paths.emplace_back(path.begin(), std::find(path.begin(), path.end(), '\0'));
  return paths;
}

chaos_obstacle obstacle_in_program(const std::string& program, const std::string& directory,
                                   std::string_view search_path) {
  const bool is_path = program.find('/') != std::string::npos;
  for (const std::string_view place : is_path ? std::vector<std::string_view>{""} : split(search_path, ':')) {
    std::string path = place.empty() ? program : fmt::format("{}/{}", place, program);
    if (!path.starts_with('/')) path = fmt::format("{}/{}", directory, path);
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || (status.st_mode & 0111) == 0) continue;
    const std::string head = try_read_file(path, chaos_head_bytes).value_or("");
    std::array<uint8_t, 4> kind{};
    read_own_elf_kind(kind.data());
    return chaos_obstacle_in(head.data(), head.size(), &status, kind.data());
  }
  return obstacle_none;
}

}  // namespace grinder
