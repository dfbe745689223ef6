#include <fmt/core.h>

#include "coordinator/wording/numbers.hpp"
#include "coordinator/wording/sentences.hpp"

namespace grinder {

std::string sentence_for(const ChaosConclusion& chaos) {
  const std::string failures = chaos.variant ? "failures of " + *chaos.variant : "failures";
  Strings sentences;
  for (const ChaosConclusion::Named& named : chaos.named) {
    sentences.push_back(
        fmt::format("{} {}: {} runs failed with it, and {} without.",
                    sentences.empty() ? "The " + failures + " follow the condition" : "They also follow",
                    named.condition, k_of_n(named.with), k_of_n(named.without)));
  }
  if (chaos.could_name && chaos.named.empty()) {
    sentences.push_back(fmt::format("There is no evidence yet that the {} follow any one condition, after {}.",
                                    failures, count_of(chaos.failures, "failure")));
  }
  if (!chaos.could_name)
    sentences.push_back("The " + failures + " came under chaos, so their rate is not the test's own.");
  if (chaos.least_stall) {
    sentences.push_back(fmt::format("{} held up for {}{} at a stretch, as a loaded machine may do.",
                                    chaos.failures == 1 ? "The failing run was" : "Every failing run was",
                                    chaos.failures == 1 ? "" : "at least ", stall_text(*chaos.least_stall)));
  }
  return join(sentences, " ");
}

}  // namespace grinder
