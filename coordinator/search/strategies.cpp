#include "coordinator/search/strategies.hpp"

namespace grinder {

std::unique_ptr<Strategy> make_strategy(const Spec& spec, const Json& findings) {
  switch (spec.search.kind) {
    case Search::Kind::bisect: return make_bisection(spec, findings);
    case Search::Kind::narrow: return make_narrowing(spec);
    case Search::Kind::verify: return spec.control ? make_controlled_verification(spec) : nullptr;
    case Search::Kind::none: break;
  }
  return spec.variants.size() > 1 ? make_pairing(spec, findings) : nullptr;
}

}  // namespace grinder
