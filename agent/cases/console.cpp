#include "agent/cases/console.hpp"

#include <algorithm>

#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// pytest tells its cases through its plug-in. Its console only has to be kept from the other readers.
class PytestConsole : public ConsoleReader {
 public:
  bool read(std::string_view line, ObservedCases&) override {
    static const Pattern opening{R"(\A=+ (?:test session starts|FAILURES|ERRORS) =+\z)"};
    static const Pattern totals{R"(\A=* ?(?:\d+ [a-z]+|no tests ran).* in [\d.]+ ?s)"};
    is_open_ = is_open_ ? !totals.found_in(line) : line.starts_with('=') && opening.found_in(line);
    return is_open_;
  }
  void finish(ObservedCases&) override {}

 private:
  bool is_open_ = false;
};

}  // namespace

void LineSplitter::add(std::string_view chunk, const Sink& sink) {
  constexpr size_t max_line_bytes = 1 << 20;
  for (size_t end = 0; (end = chunk.find('\n')) != std::string_view::npos; chunk.remove_prefix(end + 1)) {
    sink(open_line_.empty() ? chunk.substr(0, end) : open_line_.append(chunk.substr(0, end)));
    open_line_.clear();
  }
  open_line_ += chunk;
  if (open_line_.size() > max_line_bytes) finish(sink);
}

void LineSplitter::finish(const Sink& sink) {
  if (!open_line_.empty()) sink(open_line_);
  open_line_.clear();
}

ConsoleCases::ConsoleCases(std::optional<RunnerKind> only) {
  if (!only) readers_.push_back(make_reader<PytestConsole>());
  for (const Driver* driver : all_drivers()) {
    if (driver->console_reader != nullptr && only.value_or(driver->kind) == driver->kind)
      readers_.push_back(driver->console_reader());
  }
}

void ConsoleCases::add(std::string_view chunk) {
  if (!readers_.empty()) lines_.add(chunk, [this](std::string_view line) { read_line(line); });
}

void ConsoleCases::read_line(std::string_view bytes) {
  if (bytes.ends_with('\r')) bytes.remove_suffix(1);
  const bool has_escapes = bytes.find('\x1b') != std::string_view::npos;
  const std::string plain = has_escapes ? without_escapes(bytes) : "";
  const std::string_view line = has_escapes ? plain : bytes;
  if (active_ != nullptr) {
    if (!active_->read(line, cases_)) active_ = nullptr;
    return;
  }
  const auto taker =
      std::find_if(readers_.begin(), readers_.end(), [&](const auto& reader) { return reader->read(line, cases_); });
  if (taker != readers_.end()) active_ = taker->get();
}

ObservedCases ConsoleCases::finish() {
  lines_.finish([this](std::string_view line) { read_line(line); });
  for (const auto& reader : readers_) reader->finish(cases_);
  cases_.tidy();
  return std::move(cases_);
}

}  // namespace grinder
