#include "agent/runner/case_knowledge.hpp"

#include <fcntl.h>

#include <system_error>

#include "schema/base/files.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

// The first is in its help, and the second names it as a shared library.
bool holds_googletest(const std::string& path) {
  static const Pattern mark{R"(gtest_list_tests|libg(?:test|mock)\w*\.so)"};
  constexpr int64_t piece_bytes = 1 << 20;
  constexpr size_t overlap_bytes = 64;
  try {
    const Fd file = open_file(path, O_RDONLY);
    if (read_at(file, 0, 4) != "\177ELF") return false;
    for (int64_t offset = 0; offset < size_of(file); offset += piece_bytes) {
      if (mark.found_in(read_at(file, offset, piece_bytes + overlap_bytes))) return true;
    }
  } catch (const std::system_error&) {
    // It may be for running only. Its flags can still show what it is.
  }
  return false;
}

}  // namespace

std::shared_ptr<const CaseListing> CaseKnowledge::list_of(const std::string& build) {
  const std::lock_guard lock(mutex_);
  return lists_.contains(build) ? lists_.at(build) : nullptr;
}

std::shared_ptr<const CaseListing> CaseKnowledge::remember(const std::string& build, CaseListing list) {
  constexpr size_t most_lists = 64;
  const std::lock_guard lock(mutex_);
  if (lists_.size() == most_lists && !lists_.contains(build)) lists_.erase(lists_.begin());
  std::shared_ptr<const CaseListing>& known = lists_[build];
  if (!known || !known->is_final) known = std::make_shared<const CaseListing>(std::move(list));
  return known;
}

bool CaseKnowledge::is_googletest(const std::string& build, const std::string& path) {
  if (!is_regular_file(path)) return false;
  const std::string key = build + "\n" + base_name(path);
  const std::lock_guard lock(mutex_);
  if (!programs_.contains(key)) programs_[key] = holds_googletest(path);
  return programs_.at(key);
}

}  // namespace grinder
