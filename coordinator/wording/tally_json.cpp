#include "coordinator/wording/tally_json.hpp"

#include "coordinator/statistics/rates.hpp"
#include "coordinator/wording/numbers.hpp"

namespace grinder {

Json with_tally(Json json, const Tally& tally) {
  const Interval interval = rate_interval(tally.failures(), tally.runs());
  Json outcomes;
  for (size_t outcome = 0; outcome < outcome_names.size(); ++outcome)
    outcomes.set(outcome_names[outcome], tally.outcomes[outcome]);
  json.set("runs", tally.runs()).set("failures", tally.failures());
  json.set("rate", tally.runs() == 0 ? Json()
                                     : Json(static_cast<double>(tally.failures()) / static_cast<double>(tally.runs())));
  json.set("low", interval.low).set("high", interval.high).set("outcomes", outcomes);
  const RateWords words = rate_words(tally.failures(), tally.runs());
  json.set("text", words.whole());
  json.set("text_parts", Json::object({{"counts", words.counts}, {"rate", words.rate}, {"interval", words.interval}}));
  return json;
}

}  // namespace grinder
