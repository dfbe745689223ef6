#include "schema/base/startup.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {

int run_program(const char* name, const std::function<int()>& body) {
  // Started with a standard stream closed, the first file opened would take its place.
  for (int fd = 0; fd <= 2; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  // libarchive reads names through the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  try {
    return body();
  } catch (const std::exception& error) {
    // Unlike fmt::print, this does not throw when stderr is on a full disk.
    std::fputs(fmt::format("{}: {}\n", name, printable(error.what())).c_str(), stderr);
    return dynamic_cast<const BadInput*>(&error) != nullptr ? exit_bad_usage : exit_no_verdict;
  }
}

rlimit allow_most_open_files() {
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit most{before.rlim_max, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  return before;
}

std::string read_token(const std::string& path) {
  const std::string source = path.empty() ? "GRINDER_TOKEN" : path;
  std::string text;
  try {
    text = path.empty() ? from_environment("GRINDER_TOKEN") : read_file(path, 4096);
  } catch (const std::system_error& error) {
    throw BadInput("--token-file", error.what());
  }
  const std::string_view token = trimmed(without_bom(text));
  if (token.empty() && path.empty()) throw std::runtime_error(token_needed);
  if (token.empty() || !std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c < 0x7f; })) {
    throw BadInput(source, "expected one token, in plain ASCII on one line");
  }
  return std::string(token);
}

std::string user_directory(const char* variable, const std::string& below_home) {
  if (std::string given = from_environment(variable); given.starts_with('/')) return given;
  if (from_environment("HOME").empty()) throw BadInput("", fmt::format("neither {} nor HOME is set", variable));
  return from_environment("HOME") + "/" + below_home;
}

}  // namespace grinder
