#pragma once

#include <boost/container/flat_map.hpp>
#include <map>
#include <optional>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

class ActiveGrind;
struct Seat;

// The order in which one agent serves its grinds: by priority, and among equals by the slot time that each has had on
// it. Only a grind that the agent holds runs of can change its place, so the others are never looked at.
class GrindQueue {
 public:
  // A grind keeps its place until it has had this much more slot time, or another grind joins. Each grind in a commit
  // costs as much as many quick runs do, and a grind's batches grow only as its runs prove quick.
  static constexpr Seconds turn = 1;

  struct Rank {
    int64_t negated_priority = 0;  // So that the highest priority sorts first.
    Seconds claim = 0;
    GrindId grind = 0;

    auto operator<=>(const Rank&) const = default;
  };

  struct Entry {
    ActiveGrind* active = nullptr;
    Seat* seat = nullptr;

    Rank rank() const;
  };

  // What the agent has in hand, of all its grinds.
  struct Held {
    int64_t runs = 0;
    int64_t load = 0;
  };

  GrindQueue() = default;
  GrindQueue(const GrindQueue&) = delete;
  GrindQueue& operator=(const GrindQueue&) = delete;

  // The grind must leave before it is destroyed.
  void join(ActiveGrind& active, Seat& seat, Seconds now);
  void leave(const Entry& entry);

  // The grind that goes first, or that follows the given rank.
  std::optional<Entry> next(const std::optional<Rank>& after) const;
  // Call it when the agent has come to hold runs of the grind.
  void note_holding(const Entry& entry);
  // Moves the grind to where its claim now puts it, unless its turn goes on.
  void update(const Entry& entry);
  // Updates the grinds that could have moved.
  Held refresh(Seconds now);

 private:
  void move(const Entry& entry, Seconds claim);

  boost::container::flat_map<Rank, Entry> order_;  // A tree would take twice the memory, for each seat of the farm.
  std::map<GrindId, Entry> holding_;               // Includes every grind that the agent holds runs of.
};

}  // namespace grinder
