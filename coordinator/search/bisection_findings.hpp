#pragma once

#include "coordinator/search/candidate_row.hpp"

namespace grinder {

// Adds what is believed of the candidates, in the order of history. "first" and "last" are those of `range`, as
// positions among the search's values; its base has -1. A search for a fix names the candidate just past the step.
void add_candidates(Json& findings, const Search& search, const CandidateRow& row, const CandidateRow::Stretch& range);

}  // namespace grinder
