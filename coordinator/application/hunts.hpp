#pragma once

#include "coordinator/application/inquiries.hpp"

namespace grinder {

// The draft is that of a first grind or a rerun, and its request may also have "for", "good", "repository" and "like".
// Returns once the hunt is on disk. It throws what Grinds::start does.
GrindId start_hunt(const Draft& draft, const Requester& requester, const IdempotencyKey& key, Grinds& grinds,
                   Inquiries& inquiries, ReaderPool& readers);

InquiryPlan plan_of_hunt(const Inquiry& hunt, std::span<const StepResult> results, const Cancellation& cancelled);

// Makes a draft of a verification one of this hunt. Throws BadInput.
Draft verification_of_hunt(Draft draft, const Inquiry& hunt);

}  // namespace grinder
