#include "coordinator/serve/disk_reserve.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "schema/base/log.hpp"

namespace grinder {

DiskReserve::DiskReserve(const std::string& data_directory) : path_(data_directory + "/reserve") {
  if (!has_full_disk(data_directory)) return;
  is_given_up_ = unlink(path_.c_str()) == 0;
  log::warn(full_disk_text(data_directory) + ", so results can be read, but soon nothing more can be stored");
}

DiskReserve::~DiskReserve() {
  if (is_given_up_) set_aside();
}

void DiskReserve::keep() const {
  if (!has_full_disk(parent_of(path_))) set_aside();
}

// It takes as much as there is.
void DiskReserve::set_aside() const {
  constexpr off_t most_bytes = 256 << 10;
  const Fd file(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  for (off_t bytes = most_bytes; file && bytes > 0 && posix_fallocate(file.get(), 0, bytes) != 0;)
    bytes -= most_bytes / 8;
}

}  // namespace grinder
