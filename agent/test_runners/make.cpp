#include "agent/test_runners/sections.hpp"

// It runs no tests itself, but it hides the status of the runner in its recipe.
namespace grinder::runners::make {
namespace {

const KnownRunner runner{{
    .name = "make",
    .role = Runner::Role::outer_launcher,
    .signs = {{Says::passes_on, R"(g?make(?:\[\d+\])?: \*\*\* .* Error (\d+)$)"}},
}};

}  // namespace
}  // namespace grinder::runners::make
