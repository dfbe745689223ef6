#pragma once

#include "coordinator/scheduling/scheduler.hpp"
#include "coordinator/service/metrics.hpp"

namespace grinder {

// In Prometheus' text format. No label holds users' text, so the number of series is fixed.
std::string metrics_text(const Metrics& metrics, const QueueStatus& queue, const std::vector<AgentStatus>& agents);

}  // namespace grinder
