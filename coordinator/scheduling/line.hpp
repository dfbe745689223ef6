#pragma once

#include <map>
#include <optional>

#include "coordinator/scheduling/records.hpp"

namespace grinder {

class Ledger;
struct Seat;

// The order in which one agent serves its grinds: by priority, and among equals by the slot time that each has had on
// it. Only a grind that the agent holds runs of can change its place, so nothing costs more as the line grows long.
class Line {
 public:
  // A grind keeps its place until it has had this much more slot time, or another grind joins. Each grind in a commit
  // costs as much as many quick runs do, and a grind's batches grow only as its runs prove quick.
  static constexpr Seconds turn = 1;

  struct Rank {
    int64_t lowness = 0;  // Of its priority.
    Seconds claim = 0;
    GrindId grind = 0;

    auto operator<=>(const Rank&) const = default;
  };

  struct Place {
    Ledger* ledger = nullptr;
    Seat* seat = nullptr;
    Rank rank;
  };

  Line() = default;
  Line(const Line&) = delete;
  Line& operator=(const Line&) = delete;

  // The grind must leave before its ledger goes.
  void join(Ledger& ledger, Seat& seat, Seconds now);
  void leave(GrindId grind);
  const std::map<GrindId, Place>& places() const { return places_; }

  // The grind that goes first, or that follows the given rank. Null if there is none.
  Place* next(const std::optional<Rank>& after);
  // Call it when the agent has come to hold runs of the grind.
  void note_holding(GrindId grind);
  // Moves the grind to where its claim now puts it, unless its turn goes on.
  void update(Place& place);
  // Updates all that could have moved, and gives the load of the runs that the agent holds.
  int64_t refresh(Seconds now);

 private:
  void move(Place& place, Seconds claim);

  std::map<GrindId, Place> places_;
  std::map<Rank, Place*> order_;
  std::map<GrindId, Place*> holding_;  // At least all those that it holds runs of.
};

}  // namespace grinder
