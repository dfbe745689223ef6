#pragma once

#include <string>

#include "schema/base/files.hpp"

namespace grinder {

// Keeps reports, one per line, across a restart of the agent.
class Spool {
 public:
  virtual ~Spool() = default;
  virtual Strings load() = 0;
  virtual void append(const std::string& line) = 0;
  virtual void replace(const Strings& lines) = 0;
};

// It outlasts a killed agent. It is not synced: after a power cut the last results are lost attempts, and run again.
// If it cannot be written the reports are still in memory, so it logs that and carries on.
class SpoolFile final : public Spool {
 public:
  explicit SpoolFile(std::string path);

  Strings load() override;
  void append(const std::string& line) override;
  void replace(const Strings& lines) override;

  // If the file has been removed, this writes it again.
  void mend();

 private:
  void complain(const std::exception& error);

  std::string path_;
  Fd file_;
  bool failing_ = false;
};

}  // namespace grinder
