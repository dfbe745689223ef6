#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/failures/lineages.hpp"
#include "coordinator/scheduling/records.hpp"

namespace grinder {

// The failures that a bisection has seen at each candidate, and which of them are the one that it follows.
class FailureTrail {
 public:
  enum class Kind : uint8_t {
    followed,
    // It may be the same failure in other words. That is settled where the one gives way to the other.
    resembling,
    other,
  };

  struct Counts {
    int64_t followed = 0;
    int64_t resembling = 0;
    int64_t others = 0;
  };

  struct Rival {
    size_t form = 0;
    Kind kind = Kind::other;
    std::string title;
    int64_t failures = 0;
    RunNumber example = 0;
  };

  struct Added {
    Kind kind = Kind::other;
    bool changed_others = false;  // Some failures seen before are now of another kind.
  };

  Added add(size_t candidate, const FailureForm& form, RunNumber run);
  // The failure must have been added for this candidate.
  void follow(size_t candidate, const FailureForm& form);
  void follow_too(const Rival& rival);

  Counts counts_at(size_t candidate) const;
  // Whether the candidate has shown the failure with the very signature that it has where it was reproduced.
  bool shows_original_at(size_t candidate) const;
  // Whether some other failure has shown before this candidate, and never from there on.
  bool has_rival_before(size_t candidate) const;
  // The commonest failure of this candidate that no later one has shown.
  std::optional<Rival> rival_at(size_t candidate) const;
  // Those that only the followed failure has had. The original comes first.
  Strings signatures() const;

 private:
  struct Sighting {
    size_t form = 0;
    int64_t failures = 0;
    RunNumber first_run = 0;
  };

  size_t index_of(const FailureForm& form);
  Kind kind_of(size_t form) const;
  bool is_seen_after(size_t form, size_t candidate) const;
  void sort_forms();

  std::vector<SeenFailure> forms_;
  std::map<std::pair<std::string, std::string>, size_t> by_signature_and_title_;
  std::map<size_t, std::map<std::string, Sighting>> by_candidate_;  // Then by signature.
  std::vector<size_t> anchors_;                                     // Forms that are followed. The original is first.
  std::vector<size_t> lineages_;                                    // By form.
  std::vector<Kind> kinds_;                                         // By form.
};

}  // namespace grinder
