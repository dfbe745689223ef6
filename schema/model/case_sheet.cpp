#include "schema/model/case_sheet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "schema/base/bytes.hpp"

// Both texts are records that end in a NUL, which no name can hold. A list's is "RAN SKIPPED NAME".
namespace grinder {
namespace {

constexpr size_t most_unpacked_bytes = max_cases_per_run * (max_case_name_bytes + 30);

PackedText packed_with_id(const std::string& text) {
  return {std::stoll(sha256_hex(text).substr(0, 15), nullptr, 16), compress(text)};
}

int64_t take_number(std::string_view& record) {
  int64_t number = 0;
  const char* end = std::from_chars(record.data(), record.data() + record.size(), number).ptr;
  record.remove_prefix(std::min<size_t>(end - record.data() + 1, record.size()));
  return number;
}

}  // namespace

CaseSheet sheet_of(std::vector<CaseCounts> cases) {
  std::vector<uint32_t> by_name(cases.size());
  std::iota(by_name.begin(), by_name.end(), 0);
  std::stable_sort(by_name.begin(), by_name.end(),
                   [&](uint32_t a, uint32_t b) { return cases[a].name < cases[b].name; });
  constexpr uint32_t merged = UINT32_MAX;
  std::vector<uint32_t> places(cases.size(), merged);
  CaseSheet sheet;
  std::string list;
  uint32_t place = 0;
  for (size_t at = 0; at < by_name.size(); ++place) {
    CaseCounts& counts = cases[by_name[at]];
    places[by_name[at]] = place;
    for (++at; at < by_name.size() && cases[by_name[at]].name == counts.name; ++at) counts += cases[by_name[at]];
    fmt::format_to(std::back_inserter(list), "{} {} {}{}", counts.passed + counts.failed, counts.skipped, counts.name,
                   '\0');
    if (counts.failed + counts.retried == 0) continue;
    sheet.troubled.push_back(std::move(counts));
    sheet.troubled_places.push_back(place);
  }
  std::erase(places, merged);
  sheet.list = packed_with_id(list);
  sheet.order = pack_places(places);
  return sheet;
}

CaseList::CaseList(std::string_view packed) : text_(decompress(packed, most_unpacked_bytes)) {
  for (std::string_view record : split(text_, '\0')) {
    if (record.empty()) continue;
    const int64_t ran = take_number(record);
    const int64_t skipped = take_number(record);
    entries_.push_back({record, ran, skipped});
  }
}

const CaseList::Entry* CaseList::find(std::string_view name) const {
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), name,
                                      [](const Entry& entry, std::string_view wanted) { return entry.name < wanted; });
  return found != entries_.end() && found->name == name ? &*found : nullptr;
}

std::vector<CaseList::Entry> CaseList::less(const CaseList& base) const {
  std::vector<Entry> differences;
  auto other = base.entries_.begin();
  const auto take_away_next = [&] {
    differences.push_back({other->name, -other->ran, -other->skipped});
    ++other;
  };
  for (Entry entry : entries_) {
    while (other != base.entries_.end() && other->name < entry.name) take_away_next();
    if (other != base.entries_.end() && other->name == entry.name) {
      entry.ran -= other->ran;
      entry.skipped -= other++->skipped;
    }
    if (entry.ran != 0 || entry.skipped != 0) differences.push_back(entry);
  }
  while (other != base.entries_.end()) take_away_next();
  return differences;
}

// Steps from one place to the next are mostly 1 in a suite's usual order, and so compress to almost nothing.
PackedText pack_places(const std::vector<uint32_t>& places) {
  std::string text;
  int64_t last = 0;
  for (const int64_t place : places)
    fmt::format_to(std::back_inserter(text), "{} ", place - std::exchange(last, place));
  return packed_with_id(text);
}

std::vector<uint32_t> unpack_places(std::string_view packed) {
  const std::string text = decompress(packed, most_unpacked_bytes);
  std::vector<uint32_t> places;
  int64_t place = 0;
  for (std::string_view rest = text; !rest.empty();)
    places.push_back(static_cast<uint32_t>(place += take_number(rest)));
  return places;
}

}  // namespace grinder
