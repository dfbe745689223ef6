#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// How the processes that share a data directory agree on one coordinator. Each flag is a lock on one byte of DIR/lock,
// so the kernel drops it when its holder dies, however that happens.
class DataLock {
 public:
  enum class Flag : uint8_t {
    owner,   // The coordinator, and so the database's only writer.
    ready,   // The same, once DIR/url is its own.
    in_use,  // Shared by local commands. A temporary coordinator takes it for itself in order to exit.
    served,  // A `grinder serve`. A temporary coordinator makes way for it.
  };

  explicit DataLock(const std::string& data_directory);

  bool try_take(Flag flag);
  // Waits for a coordinator that is exiting.
  void share(Flag flag);
  void keep_across_exec();
  bool is_held_by_another(Flag flag) const;

 private:
  Fd file_;
};

}  // namespace grinder
