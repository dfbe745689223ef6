#pragma once

#include "agent/test_runners/runner.hpp"

// What Go's testing package logs, whichever program prints it.
namespace grinder {

// A test fails whenever one of its subtests does.
FailedCases without_parents(FailedCases cases);

// t.Log and t.Error print alike, so the line that failed is told by its words and its place.
Cause go_failure(const FailedCase& failure);

}  // namespace grinder
