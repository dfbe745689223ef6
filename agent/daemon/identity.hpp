#pragma once

#include <string>

#include "schema/model/machine.hpp"

namespace grinder {

// What a machine says about itself, as it says it.
struct SystemReadings {
  std::string hostname;
  std::string arch;
  std::string kernel;
  std::string glibc;
  std::string os_release;  // The text of /etc/os-release.
  std::string cpuinfo;     // The text of /proc/cpuinfo.
  int cores = 0;
  int64_t memory_bytes = 0;
};

SystemReadings read_system();

// The given labels, and with `detect` also arch=, os=, kernel=, cpu= and glibc=, each with the short forms that farms
// use. A given label wins over a detected one of its kind. Throws BadInput.
Machine describe_machine(const std::string& name, const Strings& given_labels, bool detect,
                         const SystemReadings& system);

// Lists its architecture and system in AQAvit's schema instead, with the role that PLATFORM's expressions ask for.
Machine with_aqa_labels(Machine machine, const Strings& given_labels);

// The tools that grinder can use which are in this PATH.
Strings tools_in(const std::string& path);

// For Machine::environment. The coordinator hashes these again, with a key, before it stores them.
std::map<std::string, std::string> hashed_environment(const std::map<std::string, std::string>& environment);

}  // namespace grinder
