#include "agent/tools/profile_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "schema/base/bytes.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/reports/log_lines.hpp"
#include "schema/reports/pattern.hpp"

// The format is in Valgrind's manual, "Callgrind Format Specification". Cachegrind writes a subset of it.
namespace grinder {
namespace {

using Counts = std::vector<int64_t>;
using NameTable = std::unordered_map<std::string_view, std::string_view>;

std::string_view take_word(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(word.size());
  return word;
}

Strings words_of(std::string_view line) {
  Strings words;
  for (std::string_view word; !(word = take_word(line)).empty();) words.push_back(printable(word));
  return words;
}

// Recursion can count an inclusive cost many times over, so sums stop at the limit instead of overflowing.
void add_to(Counts& sum, const Counts& counts) {
  sum.resize(counts.size());
  for (size_t i = 0; i < counts.size(); ++i) sum[i] = std::min(sum[i] + counts[i], max_event_count);
}

bool is_loader_object(std::string_view object) {
  static const Pattern loader{R"((?:^|/)ld(?:64)?(?:-linux[\w-]*|-musl[\w-]*|-[\d.]+)?\.so[.\d]*$)"};
  return loader.found_in(object);
}

// For Cachegrind, which names no objects. The loader has its own string functions; those in libc have names such as
// __strcmp_avx2.
bool looks_like_loader(std::string_view file, std::string_view function) {
  static const Pattern source{R"(^\./elf/|glibc[^/]*/elf/|/sysdeps/.*/dl-[\w-]+\.[chS]$|/ldso/dynlink\.c$)"};
  static const Pattern name{R"(^(?:_dl_|dl_main$|do_lookup_x$|_+(?:GI___)?tunables?_|__minimal_|_+rtld_))"};
  static const Pattern string_function{R"(^(?:(?:str|stp|mem)[a-z]+|index|bcmp)$)"};
  return source.found_in(file) || name.found_in(function) ||
         (file.find("/multiarch/") != std::string_view::npos && string_function.found_in(function));
}

// Long C++ names often differ only near their end.
std::string bounded_name(const std::string& raw) {
  std::string name = printable(raw);
  if (name.size() <= max_function_name_bytes) return name;
  return shortened(name, max_function_name_bytes - 9) + "#" + sha256_hex(name).substr(0, 8);
}

}  // namespace

class ProfileReader {
 public:
  ProfileReader(ProfileSum& sum, const std::string& path) : sum_(sum), file_name_(base_name(path)) {}

  ProfileHeader read(std::string_view text) {
    if (!text.ends_with('\n')) refuse(text.empty() ? "is missing or empty" : "is cut off");
    while (!text.empty()) {
      ++line_number_;
      read_line(trimmed(take_line(text)));
    }
    line_number_ = 0;
    if (!closed_) refuse("is cut off");
    return header_;
  }

 private:
  struct Place {
    std::string_view object;
    std::string_view file;
    std::string_view function;

    bool operator==(const Place&) const = default;
  };

  [[noreturn]] void refuse(const std::string& problem) const {
    throw BadInput(file_name_ + (line_number_ > 0 ? ", line " + std::to_string(line_number_) : ""), problem);
  }

  void read_line(std::string_view line) {
    if (line.empty() || line.starts_with('#')) return;
    closed_ = false;
    if (std::string_view("0123456789+-*").find(line[0]) != std::string_view::npos) return read_cost(line);
    const size_t mark = line.find_first_of("=:");
    if (mark == std::string_view::npos) refuse("is not a line of a profile");
    const std::string_view value = trimmed(line.substr(mark + 1));
    return line[mark] == '=' ? read_place(line.substr(0, mark), value) : read_header(line.substr(0, mark), value);
  }

  void read_header(std::string_view key, std::string_view value) {
    if (key == "cmd") header_.command = value;
    if (key == "part" && parts_++ == 0) header_.part = to_integer(value).value_or(1);
    if (key == "positions") positions_ = words_of(value).size();
    if (key == "events") read_events(words_of(value));
    if (key == "creator" && value.starts_with("callgrind-")) {
      callgrind_ = true;
      sum_.profile_.valgrind_version_or_empty = shortened(printable(value.substr(value.find('-') + 1)), 64);
    }
    if (key == "summary") summary_ = read_counts(value);
    if (key == (callgrind_ ? "totals" : "summary")) close_part(value);
  }

  void read_events(const Strings& events) {
    const auto too_long = [](const std::string& event) { return event.size() > max_event_name_bytes; };
    if (events.empty() || events.size() > max_profile_events || std::any_of(events.begin(), events.end(), too_long) ||
        std::set(events.begin(), events.end()).size() != events.size()) {
      refuse("has no usable list of events");
    }
    if (sum_.profile_.events.empty()) sum_.profile_.events = events;
    if (sum_.profile_.events != events) refuse("counts other events than the rest of the run");
    counts_.resize(events.size());
    part_cost_.resize(events.size());
  }

  // Callgrind's summary is what callgrind_annotate shows. It can hold a few instructions that belong to no function.
  void close_part(std::string_view stated) {
    if (read_counts(stated) != part_cost_) refuse("states a total that its costs do not add up to");
    Counts& totals = sum_.profile_.totals;
    summary_.resize(part_cost_.size());
    for (size_t i = 0; i < summary_.size(); ++i) summary_[i] = std::max(summary_[i], part_cost_[i]);
    add_to(totals, summary_);
    if (*std::max_element(totals.begin(), totals.end()) == max_event_count) refuse("has counts beyond the limit");
    summary_.clear();
    std::fill(part_cost_.begin(), part_cost_.end(), 0);
    closed_ = true;
  }

  // "(12) name" defines a number, and "(12)" uses it. "(below main)" is only a name.
  std::string_view expand(NameTable& table, std::string_view value) const {
    const size_t end = value.find(')');
    if (!value.starts_with('(') || end == std::string_view::npos || !to_integer(value.substr(1, end - 1))) return value;
    std::string_view& name = table[value.substr(0, end)];
    if (end + 1 < value.size()) name = trimmed(value.substr(end + 1));
    if (name.empty()) refuse("uses a name that it has not defined");
    return name;
  }

  void read_place(std::string_view key, std::string_view value) {
    if (key == "ob") here_.object = expand(objects_, value);
    if (key == "fl" || key == "fi" || key == "fe") here_.file = expand(files_, value);
    if (key == "fn") here_.function = expand(functions_, value);
    if (key == "fn" || (key == "fl" && !callgrind_)) {
      owner_ = here_;
      cost_ = nullptr;
    }
    if (key == "cob") callee_.object = expand(objects_, value);
    if (key == "cfi" || key == "cfl") callee_.file = expand(files_, value);
    if (key == "cfn") callee_.function = expand(functions_, value);
    if (key == "jfi") expand(files_, value);
    if (key == "jfn" || key == "frfn") expand(functions_, value);
    if (key == "calls") after_call_ = true;
  }

  // Trailing zeros may be left out.
  const Counts& read_counts(std::string_view line) {
    if (counts_.empty()) refuse("has costs before its list of events");
    for (int64_t& count : counts_) {
      const std::string_view word = take_word(line);
      count = word.empty() || word == "." ? 0 : to_integer(word).value_or(-1);
      if (count < 0 || count > max_event_count) refuse("has a cost that is not a count");
    }
    if (!line.empty()) refuse("has more costs than events");
    return counts_;
  }

  // One function lies in several files when others are inlined in it. Only Callgrind says which file is its own.
  FunctionCost& owner_cost() {
    if (cost_ != nullptr) return *cost_;
    if (owner_.function.empty()) refuse("has a cost outside any function");
    const bool loader = callgrind_ ? is_loader_object(owner_.object) : looks_like_loader(owner_.file, owner_.function);
    std::string origin = loader ? "loader" : "";
    if (callgrind_ && !loader) origin = base_name(std::string(owner_.file == "???" ? owner_.object : owner_.file));
    cost_ = &sum_.functions_[{std::string(owner_.function), origin, loader}];
    cost_->self.resize(counts_.size());
    if (callgrind_) cost_->inclusive.resize(counts_.size());
    return *cost_;
  }

  // The line after "calls=" is the callee's inclusive cost.
  void read_cost(std::string_view line) {
    for (size_t i = 0; i < positions_ && !line.empty(); ++i) take_word(line);
    const Counts& counts = read_counts(line);
    FunctionCost& cost = owner_cost();
    if (!std::exchange(after_call_, false)) {
      add_to(cost.self, counts);
      add_to(part_cost_, counts);
      if (callgrind_) add_to(cost.inclusive, counts);
      return;
    }
    Place callee = std::exchange(callee_, {});
    if (callee.object.empty()) callee.object = here_.object;
    if (callee.file.empty()) callee.file = here_.file;
    // A call to itself costs nothing that the function's other lines do not hold.
    if (callgrind_ && callee != owner_) add_to(cost.inclusive, counts);
  }

  ProfileSum& sum_;
  std::string file_name_;
  size_t line_number_ = 0;
  ProfileHeader header_;
  bool callgrind_ = false;
  size_t parts_ = 0;
  size_t positions_ = 1;
  NameTable objects_, files_, functions_;
  Place here_, owner_, callee_;
  FunctionCost* cost_ = nullptr;
  bool after_call_ = false;
  bool closed_ = false;
  Counts counts_, summary_, part_cost_;
};

ProfileHeader ProfileSum::add(std::string_view text, const std::string& path) {
  ProfileHeader header = ProfileReader(*this, path).read(text);
  if (header.part == 1 && !commands_.insert(header.command).second) repeats_a_command_ = true;
  profile_.raw_files.push_back(path);
  return header;
}

Profile ProfileSum::finish() const {
  const bool any_inclusive = std::any_of(functions_.begin(), functions_.end(),
                                         [](const auto& entry) { return !entry.second.inclusive.empty(); });

  Profile profile = profile_;
  // With room for all, the names stay where they are, and `taken` can point at them.
  profile.functions.reserve(functions_.size());
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_set<std::string_view> taken({"(others)"}, functions_.size(), &arena);
  for (auto entry = functions_.begin(); entry != functions_.end();) {
    const std::string& name = std::get<0>(entry->first);
    const auto namesakes_end =
        std::find_if(entry, functions_.end(), [&](const auto& other) { return std::get<0>(other.first) != name; });
    const auto outside_loader =
        std::count_if(entry, namesakes_end, [](const auto& other) { return !std::get<2>(other.first); });
    for (; entry != namesakes_end; ++entry) {
      const auto& [same_name, origin, in_loader] = entry->first;
      // The program's function keeps its plain name beside the loader's copy.
      const std::string label = outside_loader > (in_loader ? 0 : 1) ? fmt::format("{} [{}]", name, origin) : name;
      FunctionCost function{bounded_name(label), in_loader, entry->second.self, entry->second.inclusive};
      if (taken.contains(function.name)) function.name = bounded_name(label + " #" + std::to_string(taken.size()));
      if (any_inclusive) function.inclusive.resize(profile.events.size());
      // Functions that call each other in a cycle count the same work at each level.
      for (size_t i = 0; i < function.inclusive.size(); ++i) {
        function.inclusive[i] = std::min(function.inclusive[i], profile.totals[i]);
      }
      taken.insert(profile.functions.emplace_back(std::move(function)).name);
    }
  }
  rank_functions(profile);
  return profile;
}

}  // namespace grinder
