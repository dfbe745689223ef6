#include "coordinator/cli/part_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "schema/base/bytes.hpp"

namespace grinder {
namespace {

std::atomic<const char*> part_in_the_making = nullptr;

void remove_part_and_end(int signal) {
  if (const char* part = part_in_the_making) unlink(part);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

PartFile::PartFile(std::string path) : path_(std::move(path)), part_(path_ + ".part-" + random_hex(4)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup it must stay ignored.
    if (std::signal(signal, remove_part_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  part_in_the_making = part_.c_str();
  try {
    file_ = open_file(part_, O_WRONLY | O_CREAT | O_EXCL);
  } catch (...) {
    part_in_the_making = nullptr;
    throw;
  }
}

PartFile::~PartFile() {
  unlink(part_.c_str());
  part_in_the_making = nullptr;
}

void PartFile::finish() {
  sync_data(file_);
  rename_path(part_, path_);
  sync_directory(parent_of(path_));
}

}  // namespace grinder
