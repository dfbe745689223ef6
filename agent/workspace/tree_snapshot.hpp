#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/process/interrupt.hpp"
#include "schema/base/files.hpp"

namespace grinder {

// How a tree of files once was, so that it can be put back. Only what has changed since is copied: the kernel moves a
// file's change time at every write, and no program can set it. Failures throw std::runtime_error.
class TreeSnapshot {
 public:
  // Lists the tree. One with a socket, pipe or device in it cannot be put back.
  static TreeSnapshot of(const std::string& root);
  // For what `text` gave, on the same machine.
  static TreeSnapshot parse(std::string_view text);
  std::string text() const;

  int64_t bytes_of_files() const;
  // What the tree takes on a disk, which gives each entry at least a block.
  int64_t bytes_on_disk() const;

  // Writes the files' bytes one after another.
  void save_contents(const std::string& root, const Fd& contents, const Interrupt& interrupt) const;
  // False if nothing had changed. Otherwise this now describes the new files, and must be stored again.
  bool restore(const std::string& root, const Fd& contents);

 private:
  struct Status {
    int64_t parent = -1;
    int64_t mode = 0;
    int64_t owner = 0;
    int64_t group = 0;
    int64_t size = 0;  // Of a file or a link.
    int64_t modified_at = 0;
    int64_t changed_at = 0;
    uint64_t inode = 0;
    int64_t name_size = 0;
  };

  struct Entry {
    Status status;
    std::string name;  // Empty for the root, and otherwise starts with a slash.
  };

  void add(const std::string& root, const std::string& name, int64_t parent);
  void await_later_time() const;

  std::vector<Entry> entries_;  // Each directory comes before what is in it.
};

}  // namespace grinder
