#pragma once

#include <map>
#include <string>

#include "schema/model/spec.hpp"

// Whether two variants run the same thing in the same way, as far as their specs show.
namespace grinder {

// The fields that say what the variant with this index tests. What its downloads came to is in its pins.
Json identity_of(const Spec& spec, int index);

// From the URLs that the variant's downloads have become to their blobs. With a label in it, one URL becomes several.
using Pins = std::map<std::string, std::string>;
Pins pins_of(const Spec& spec, int index);

// A grind pins only the URLs that its own agents need, so two agree unless some URL has changed between them.
bool agree(const Pins& one, const Pins& other);

// Whether the spec fixes the bytes that are tested.
bool is_pinned(const Variant& variant);

}  // namespace grinder
