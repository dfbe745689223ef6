#pragma once

#include <functional>

#include "coordinator/service/state_thread.hpp"
#include "coordinator/store/catalog.hpp"

namespace grinder {

// Lets other threads change the catalog, which only the state thread may touch.
class CatalogWriter {
 public:
  CatalogWriter(StateThread& state, Catalog& catalog) : state_(state), catalog_(catalog) {}

  // Returns once the change is on disk. Throws Unavailable if it cannot be stored.
  void change(const std::function<void(Catalog&)>& edit) {
    change([&](Catalog& catalog, Service& /*service*/) { edit(catalog); });
  }

  void change(const std::function<void(Catalog&, Service&)>& edit) {
    state_.call([&](Service& service) {
      try {
        edit(catalog_, service);
      } catch (const std::runtime_error& error) {
        throw Unavailable(std::string("nothing can be stored: ") + error.what());
      }
    });
  }

 private:
  StateThread& state_;
  Catalog& catalog_;
};

}  // namespace grinder
