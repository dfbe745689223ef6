#include "agent/link/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "schema/base/error.hpp"
#include "schema/base/log.hpp"

namespace grinder {

SpoolFile::SpoolFile(std::string path) : path_(std::move(path)), file_(open_file(path_, O_RDWR | O_CREAT | O_APPEND)) {}

Strings SpoolFile::load() {
  const std::string content = read_file(path_);
  Strings lines;
  for (const std::string_view line : split(content, '\n')) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

void SpoolFile::append(const std::string& line) {
  try {
    // The line break comes first, so that a line that was cut short cannot spoil the next.
    write_all(file_.get(), "\n" + line);
    failing_ = false;
  } catch (const std::system_error& error) {
    complain(error);
  }
}

void SpoolFile::replace(const Strings& lines) {
  try {
    if (lines.empty()) {
      if (ftruncate(file_.get(), 0) != 0) throw_errno("cannot empty it");
      return;
    }
    Fd shorter = open_file(path_ + ".new", O_RDWR | O_CREAT | O_TRUNC | O_APPEND);
    write_all(shorter.get(), join(lines, "\n"));
    rename_path(path_ + ".new", path_);
    file_ = std::move(shorter);
  } catch (const std::system_error& error) {
    unlink((path_ + ".new").c_str());
    complain(error);
  }
}

void SpoolFile::mend() {
  if (is_unlinked(file_)) replace({read_at(file_, 0, SIZE_MAX)});
}

void SpoolFile::complain(const std::exception& error) {
  if (!std::exchange(failing_, true)) log::error(path_ + ": " + error.what() + "; results wait in memory only");
}

}  // namespace grinder
