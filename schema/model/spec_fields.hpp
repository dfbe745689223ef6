#pragma once

#include <span>
#include <string_view>

#include "schema/base/field.hpp"

// The table of a spec's fields. Whatever must be decided for every field is a column here, and never a list of names
// somewhere else, which a new field would silently be missing from.
namespace grinder {

struct Spec;
struct Variant;

inline constexpr size_t max_spec_bytes = 1 << 20;
inline constexpr int64_t max_runs = 100'000'000;
inline constexpr size_t max_variants = 32;
inline constexpr std::string_view baseline_name = "default";
inline constexpr std::string_view blob_prefix = "sha256:";

struct SpecField {
  // Gives the value in the form that is stored. Throws BadInput.
  using Check = Json (*)(const Field&);
  // Puts a stored value into the spec or the variant. It refuses nothing.
  using Read = void (*)(const Json&, Spec&, Variant&);

  enum class Scope : uint8_t { whole_grind, each_variant };

  // Whether runs that differ in this field are runs of the same test, which may be added up.
  enum class Identity : uint8_t { same_test, other_test };

  // What a trigger token may do with the field. It may choose how often and where a target runs, but not what runs.
  enum class Trigger : uint8_t {
    no_trigger,
    trigger_sets,
    trigger_unsets_too,
    trigger_varies_too,  // It may also be set in a variant.
    trigger_by_member,   // The fields inside it decide.
  };

  enum class Audience : uint8_t {
    for_agents,      // It is also an ability that an agent must have.
    hint_to_agents,  // It is sent beside the spec. An agent that ignores it runs the same test, perhaps more slowly.
    not_for_agents,
  };

  // What becomes of a target's {{KEY}} in the field.
  enum class Filling : uint8_t {
    filled_per_run,  // It stays in the grind's spec, since a variant may give KEY another value.
    filled_as_text,
    filled_as_json,  // "true" becomes a flag, and "17" a number.
  };

  // Whether a slot may keep one run's environment variables for the next while the field is set.
  enum class RunEnvironment : uint8_t { reused_env, rebuilt_env };

  // No column has a default, so a new field does not compile until each has been decided.
  constexpr SpecField(std::string_view name, Check check, Read read, Scope scope, Identity identity, Trigger trigger,
                      Audience audience, Filling filling, RunEnvironment environment)
      : name(name),
        check(check),
        read(read),
        scope(scope),
        identity(identity),
        trigger(trigger),
        audience(audience),
        filling(filling),
        environment(environment) {}

  std::string_view name;
  Check check;
  Read read;  // Null if no member holds the field.
  Scope scope;
  Identity identity;
  Trigger trigger;
  Audience audience;
  Filling filling;
  RunEnvironment environment;
};

std::span<const SpecField> spec_fields();
// Null if there is no such field.
const SpecField* spec_field(std::string_view name);

// False for null, false, and an empty list or object, which all mean what leaving the field out means.
bool is_set(const Json& value);

// Checks each field that is present and puts it in one form: seconds for durations, no nulls. Throws BadInput.
Json checked_fields(const Json& document);

}  // namespace grinder
