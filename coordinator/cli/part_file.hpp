#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// A file that gets its name only once it is whole and synced. Until then an error, TERM, HUP or Ctrl-C removes it.
// A program has one at a time.
class PartFile {
 public:
  explicit PartFile(std::string path);
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile();

  const Fd& file() const { return file_; }
  void finish();

 private:
  std::string path_;
  std::string part_;
  Fd file_;
};

}  // namespace grinder
