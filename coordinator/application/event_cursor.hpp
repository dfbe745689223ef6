#pragma once

#include <string>
#include <vector>

#include "coordinator/application/catalog_writer.hpp"
#include "coordinator/store/reader.hpp"

namespace grinder {

// One consumer's place in the log of events. It outlasts a restart, so no event is missed. An event that was handled
// but not yet marked comes again, so a consumer must bear a repeat.
// Service::listen_for_events says when to look. Any one thread but the state thread may use it.
class EventCursor {
 public:
  EventCursor(std::string consumer, ReaderPool& readers, CatalogWriter& catalog)
      : consumer_(std::move(consumer)), readers_(readers), catalog_(catalog) {}

  // The oldest events that have not been marked, in order.
  std::vector<GrindEvent> unread(int64_t most) { return readers_.borrow()->unread_events(consumer_, most); }

  // Marks this event and all before it. Throws Unavailable.
  void mark_read(const GrindEvent& event) {
    catalog_.change([&](Catalog& catalog) { catalog.move_cursor(consumer_, event.id); });
  }

 private:
  std::string consumer_;
  ReaderPool& readers_;
  CatalogWriter& catalog_;
};

}  // namespace grinder
