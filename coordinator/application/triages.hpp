#pragma once

#include "coordinator/application/failed_job.hpp"
#include "coordinator/application/inquiries.hpp"

namespace grinder {

// The draft is that of a first grind, and its request also has "base", and may have "for", "repository" and
// "exit_code". Returns once the triage is on disk. It throws what Grinds::start does, except that a lack of agents is
// an answer.
GrindId start_triage(const FailedJob& job, const Draft& draft, const Requester& requester, const IdempotencyKey& key,
                     Grinds& grinds, Inquiries& inquiries, Pinner& pinner, ReaderPool& readers);

InquiryPlan plan_of_triage(const Inquiry& inquiry, std::span<const StepResult> results, const Cancellation& cancelled);

}  // namespace grinder
