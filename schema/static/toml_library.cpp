// The part of toml++ that is usually in its shared library.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
