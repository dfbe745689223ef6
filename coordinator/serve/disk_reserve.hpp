#pragma once

#include <string>

#include "coordinator/store/disk_space.hpp"

namespace grinder {

// Even to be read, a database needs a few new files. So a file holds that much room, and gives it up while a
// coordinator runs on a full disk.
class DiskReserve {
 public:
  explicit DiskReserve(const std::string& data_directory);
  DiskReserve(const DiskReserve&) = delete;
  DiskReserve& operator=(const DiskReserve&) = delete;
  ~DiskReserve();

  // Call it once the directory is known to be one that this release may change.
  void keep() const;

 private:
  void set_aside() const;

  std::string path_;
  bool is_given_up_ = false;
};

}  // namespace grinder
