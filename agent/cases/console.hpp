#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cases/driver.hpp"

namespace grinder {

// Cuts a stream into lines, without their newlines. Where the chunks are split makes no difference.
class LineSplitter {
 public:
  using Sink = std::function<void(std::string_view line)>;

  // A line longer than 1 MiB comes in pieces.
  void add(std::string_view chunk, const Sink& sink);
  void finish(const Sink& sink);

 private:
  std::string open_line_;
};

// Reads cases from a run's output as it streams by. What one runner's tests print is never taken for another runner's.
class ConsoleCases {
 public:
  // With `only`, no other runner is looked for.
  explicit ConsoleCases(std::optional<RunnerKind> only = std::nullopt);

  void add(std::string_view chunk);
  ObservedCases finish();

 private:
  void read_line(std::string_view bytes);

  LineSplitter lines_;
  std::vector<std::unique_ptr<ConsoleReader>> readers_;
  ConsoleReader* active_ = nullptr;
  ObservedCases cases_;
};

}  // namespace grinder
