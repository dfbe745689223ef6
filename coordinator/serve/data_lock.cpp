#include "coordinator/serve/data_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "schema/base/error.hpp"

namespace grinder {
namespace {

struct flock byte_of(DataLock::Flag flag, short type) {
  struct flock range{};
  range.l_type = type;
  range.l_start = static_cast<off_t>(flag);
  range.l_len = 1;
  return range;
}

}  // namespace

DataLock::DataLock(const std::string& data_directory) {
  make_directories(data_directory);
  file_ = open_file(data_directory + "/lock", O_RDWR | O_CREAT);
}

bool DataLock::try_take(Flag flag) {
  struct flock range = byte_of(flag, F_WRLCK);
  if (fcntl(file_.get(), F_OFD_SETLK, &range) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throw_errno("cannot lock the data directory");
  return false;
}

void DataLock::share(Flag flag) {
  struct flock range = byte_of(flag, F_RDLCK);
  if (TEMP_FAILURE_RETRY(fcntl(file_.get(), F_OFD_SETLKW, &range)) != 0) throw_errno("cannot lock the data directory");
}

void DataLock::keep_across_exec() {
  fcntl(file_.get(), F_SETFD, 0);
}

bool DataLock::is_held_by_another(Flag flag) const {
  struct flock range = byte_of(flag, F_WRLCK);
  return fcntl(file_.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace grinder
