#include "agent/daemon/identity.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "schema/base/bytes.hpp"
#include "schema/base/files.hpp"
#include "schema/base/version.hpp"
#include "schema/model/label_forms.hpp"

namespace grinder {
namespace {

// /proc/cpuinfo gives a mainframe's machine type, and people know its generation.
constexpr auto mainframes = std::to_array<Synonym>({{"2964", "z13"},
                                                    {"2965", "z13"},
                                                    {"3906", "z14"},
                                                    {"3907", "z14"},
                                                    {"8561", "z15"},
                                                    {"8562", "z15"},
                                                    {"3931", "z16"},
                                                    {"3932", "z16"}});

std::string value_of(std::string_view text, std::string_view key, char separator) {
  for (const std::string_view line : split(text, '\n')) {
    const size_t at = line.find(separator);
    if (at == std::string_view::npos || trimmed(line.substr(0, at)) != key) continue;
    std::string value(trimmed(line.substr(at + 1)));
    std::erase_if(value, [](char c) { return c == '"' || c == '\''; });
    return value;
  }
  return "";
}

std::string cpu_model(const std::string& cpuinfo) {
  for (const auto& [type, generation] : mainframes) {
    if (cpuinfo.find("machine = " + std::string(type)) != std::string::npos) return std::string(generation);
  }
  for (const char* key : {"model name", "cpu", "CPU part"}) {
    if (std::string model = value_of(cpuinfo, key, ':'); !model.empty()) return model;
  }
  return "";
}

// "Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz" becomes "intel-xeon-cpu-e5-2680-v4", which needs no quoting.
std::string slug(std::string_view text) {
  std::string result;
  int depth = 0;
  for (const char c : lower_case(text.substr(0, text.find_first_of("@,")))) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (depth == 0 && (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '_')) {
      result += c;
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  return result.substr(0, std::min<size_t>(100, result.find_last_not_of('-') + 1));
}

}  // namespace

SystemReadings read_system() {
  utsname names{};
  uname(&names);
  std::array<char, 64> glibc{};
  confstr(_CS_GNU_LIBC_VERSION, glibc.data(), glibc.size());
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return {names.nodename,
          names.machine,
          names.release,
          std::string(split(glibc.data(), ' ').back()),
          try_read_file("/etc/os-release").value_or(""),
          try_read_file("/proc/cpuinfo", 16384).value_or(""),
          CPU_COUNT(&cpus),
          static_cast<int64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE)};
}

Strings tools_in(const std::string& path) {
  const auto directories = split(path, ':');
  Strings found;
  for (const std::string tool : {"eu-stack", "gdb", "java", "jcmd", "valgrind"}) {
    const auto has_it = [&](std::string_view directory) {
      return access((std::string(directory) + "/" + tool).c_str(), X_OK) == 0;
    };
    if (std::any_of(directories.begin(), directories.end(), has_it)) found.push_back(tool);
  }
  return found;
}

std::map<std::string, std::string> hashed_environment(const std::map<std::string, std::string>& environment) {
  std::map<std::string, std::string> hashes;
  for (const auto& [name, value] : environment) {
    // Every run gets its own of these two.
    if (name != "PWD" && name != "TMPDIR") hashes[printable(name)] = sha256_hex(join({name, value}, "=")).substr(0, 8);
  }
  return hashes;
}

Machine describe_machine(const std::string& name, const Strings& given_labels, bool detect,
                         const SystemReadings& system) {
  const std::string cpu = cpu_model(system.cpuinfo);
  Machine machine{name,
                  given_labels,
                  {},
                  {{"hostname", system.hostname},
                   {"arch", system.arch},
                   {"os", value_of(system.os_release, "PRETTY_NAME", '=')},
                   {"kernel", system.kernel},
                   {"cpu", cpu},
                   {"glibc", system.glibc.empty() ? "none" : system.glibc},
                   {"cores", std::to_string(system.cores)},
                   {"memory", std::to_string((system.memory_bytes + (1 << 29)) >> 30) + " GiB"},
                   {"agent", version()}}};
  const std::string os = slug(value_of(system.os_release, "ID", '=') + value_of(system.os_release, "VERSION_ID", '='));
  const std::string kernel = system.kernel.substr(0, system.kernel.find_first_of(".-", system.kernel.find('.') + 1));
  for (const auto& detected :
       {std::pair("arch", system.arch), {"os", os}, {"kernel", kernel}, {"cpu", slug(cpu)}, {"glibc", system.glibc}}) {
    if (!detect || detected.second.empty()) continue;
    const std::string label = detected.first + ("=" + detected.second);
    const Strings forms = short_forms({label});
    const auto given = std::find_if(given_labels.begin(), given_labels.end(),
                                    [&](const auto& l) { return kind_of(l) == detected.first; });
    if (given == given_labels.end()) {
      machine.labels.push_back(label);
    } else if (std::find(forms.begin(), forms.end(), *given) != forms.end()) {
      machine.aliases.push_back(label);
      machine.aliases.insert(machine.aliases.end(), forms.begin(), forms.end());
    }
  }
  for (std::string& form : short_forms(machine.labels)) machine.aliases.push_back(std::move(form));
  std::erase_if(machine.aliases, [&](const std::string& alias) {
    return std::find(machine.labels.begin(), machine.labels.end(), alias) != machine.labels.end();
  });
  // This is the coordinator's own check, made early. It also sorts.
  return parse_machine(Field(to_json(machine)));
}

Machine with_aqa_labels(Machine machine, const Strings& given_labels) {
  constexpr auto architectures = std::to_array<Synonym>({{"x86", "x86"},
                                                         {"s390x", "s390x"},
                                                         {"ppcle", "ppc64le"},
                                                         {"ppc64le", "ppc64le"},
                                                         {"ppc64", "ppc64"},
                                                         {"arm64", "aarch64"},
                                                         {"aarch64", "aarch64"},
                                                         {"armv7l", "aarch32"},
                                                         {"riscv64", "riscv"}});
  Strings added = {"ci.role.test"};
  for (const auto& [ours, theirs] : architectures) {
    if (machine.answers_to(ours)) added.push_back("hw.arch." + std::string(theirs));
  }
  added.emplace_back(machine.answers_to("i686") || machine.answers_to("armv7l") ? "hw.bits.32" : "hw.bits.64");
  std::string os = machine.label_value("os").value_or("");
  for (const Strings* list : {&machine.labels, &machine.aliases}) {
    for (const std::string& label : *list) {
      if (is_prefix_and_number(label, "z") && machine.answers_to("s390x")) added.push_back("hw.arch.s390x." + label);
      if (is_prefix_and_number(label, "ub")) os = "ubuntu" + label.substr(2);
    }
  }
  const size_t digits = std::min(os.find_first_of("0123456789"), os.size());
  const std::string system = os.substr(0, digits);
  // Programs built for glibc do not run on Alpine, so AQAvit does not call it Linux.
  added.emplace_back(system == "alpine" ? "sw.os.alpine-linux" : "sw.os.linux");
  if (!system.empty() && system != "alpine") added.push_back("sw.os." + system);
  if (digits < os.size()) added.push_back("sw.os." + system + "." + os.substr(digits, os.find('.') - digits));

  std::erase_if(machine.labels, [&](const std::string& label) {
    const bool is_replaced = (label.starts_with("arch=") || label.starts_with("os=")) &&
                             std::find(given_labels.begin(), given_labels.end(), label) == given_labels.end();
    if (is_replaced) machine.aliases.push_back(label);
    return is_replaced;
  });
  machine.labels.insert(machine.labels.end(), added.begin(), added.end());
  return parse_machine(Field(to_json(machine)));
}

}  // namespace grinder
