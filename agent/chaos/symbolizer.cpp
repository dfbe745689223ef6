#include "agent/chaos/symbolizer.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "agent/causes/frames.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

constexpr size_t addresses_at_once = 100;
constexpr size_t max_modules_kept = 256;

std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool has_prefix_among(const std::string& name, std::string_view listed) {
  const auto prefixes = split(listed, ' ');
  return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return name.starts_with(prefix); });
}

bool is_system_library(const std::string& name) {
  return has_prefix_among(name, "libc. libc- libstdc++ libc++ libpthread libgcc_s libasan ld-linux ld-2. ld64.");
}

bool is_runtime(const std::string& name) {
  return has_prefix_among(name, "libjvm. libj9 libnode. libuv. libpython") || name == "node";
}

// Rust writes a method as "<shop::Cache as Load>::load", where the type would be dropped like a template's argument.
std::string with_plain_type(std::string_view function) {
  static const Pattern qualified{R"(^<&?(?:mut |dyn )?([\w:]+).*>::(\w+(?:::.*)?)$)"};
  const Match match = qualified.first_in(function);
  return match ? fmt::format("{}::{}", match[1], match[2]) : std::string(function);
}

// `source` is as addr2line prints it: "/src/shop.c:11 (discriminator 2)" or "??:0".
SourceFrame frame_of(const std::string& module, uint32_t address, std::string_view function, std::string_view source) {
  source = source.substr(0, source.find(" (discriminator"));
  const bool has_source = !source.starts_with("??") && !source.ends_with('?') && source.find(':') != std::string::npos;
  const Frame named = native_frame(fmt::format("#0 {}{}{}", with_plain_type(function), has_source ? " at " : "",
                                               has_source ? source : ""))
                          .value_or(Frame());
  SourceFrame frame{shortened(printable(named.function), 300)};
  if (frame.function.empty()) frame.function = fmt::format("{}+{:#x}", printable(module), address);
  // A comma would end the place in --pause-at.
  std::erase(frame.function, ',');
  // A lambda's class has no name.
  if (const size_t gap = frame.function.find("::::"); gap != std::string::npos) frame.function.erase(gap, 2);
  if (const size_t colon = named.place.rfind(':'); has_source && colon != std::string::npos) {
    frame.file = shortened(printable(named.place.substr(0, colon)), 300);
    frame.line = std::clamp<int64_t>(to_integer(named.place.substr(colon + 1)).value_or(0), 0, INT32_MAX);
  }
  frame.is_library = named.library || is_system_library(module) || is_runtime(module);
  return frame;
}

// A return address belongs to what follows the call, so the byte before it is looked up.
std::string lines_from_tool(const std::string& path, std::span<const uint32_t> addresses, const RunTool& run_tool) {
  for (const char* tool : {"addr2line", "llvm-addr2line", "eu-addr2line"}) {
    Strings arguments = {tool, "-a", "-f", "-i", "-C", "-e", path};
    for (const uint32_t address : addresses) arguments.push_back(fmt::format("{:#x}", address - 1));
    if (std::optional<std::string> output = run_tool(arguments)) return *output;
  }
  return "";
}

// After a line with each address come pairs of lines: a function, and its place in the source.
void read_lines(std::string_view output, const std::string& module,
                std::map<uint32_t, std::vector<SourceFrame>>& frames) {
  const std::vector<std::string_view> lines = split(output, '\n');
  std::optional<uint32_t> address;
  for (size_t at = 0; at + 1 < lines.size(); ++at) {
    if (lines[at].starts_with("0x")) {
      address = static_cast<uint32_t>(std::strtoull(std::string(lines[at]).c_str(), nullptr, 16) + 1);
    } else if (address && lines[at].find("addr2line: ") == std::string_view::npos) {
      const std::string_view function = lines[at].substr(0, lines[at].find(" inlined at "));
      frames[*address].push_back(frame_of(module, *address, function, lines[++at]));
    }
  }
}

}  // namespace

std::map<uint32_t, std::vector<SourceFrame>> Symbolizer::frames_at(const std::string& path,
                                                                   const std::set<uint32_t>& addresses,
                                                                   const RunTool& run_tool) {
  const std::lock_guard lock(mutex_);
  const std::string stamp = stamp_of(path);
  if (modules_.size() > max_modules_kept) modules_.clear();
  if (!modules_.contains(path) || modules_.at(path).stamp != stamp)
    modules_.insert_or_assign(path, Module{stamp, ElfSymbols(path)});
  Module& module = modules_.at(path);
  const std::string name = base_name(path);

  // As if it were a return address.
  const auto start_of = [&](uint32_t address) {
    return static_cast<uint32_t>(module.symbols.function_at(address - 1).start + 1);
  };
  std::set<uint32_t> needed = addresses;
  for (const uint32_t address : addresses) needed.insert(start_of(address));
  std::vector<uint32_t> unknown;
  std::copy_if(needed.begin(), needed.end(), std::back_inserter(unknown),
               [&](uint32_t address) { return !module.frames.contains(address); });
  const bool wants_lines = module.symbols.has_debug_information() && !is_system_library(name);
  for (size_t first = 0; wants_lines && first < unknown.size(); first += addresses_at_once) {
    const auto some = std::span(unknown).subspan(first, std::min(addresses_at_once, unknown.size() - first));
    read_lines(lines_from_tool(path, some, run_tool), name, module.frames);
  }
  std::map<uint32_t, std::vector<SourceFrame>> found;
  for (const uint32_t address : addresses) {
    std::vector<SourceFrame>& frames = module.frames[address];
    if (frames.empty()) frames = {frame_of(name, address, module.symbols.function_at(address - 1).name, "")};
    SourceFrame& outermost = (found[address] = frames).back();
    const auto start = module.frames.find(start_of(address));
    if (start == module.frames.end() || outermost.file.empty()) continue;
    if (const SourceFrame& first = start->second.back(); first.file == outermost.file && first.line <= outermost.line)
      outermost.lines_in = outermost.line - first.line;
  }
  return found;
}

}  // namespace grinder
