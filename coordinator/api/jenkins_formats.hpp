#pragma once

#include <map>
#include <string>

#include "schema/base/json.hpp"

// How Jenkins' clients ask for parts of a document, and its other notation. No I/O.
namespace grinder::jenkins {

// A `tree` parameter, such as builds[number,result]{0,5}.
struct Tree {
  std::map<std::string, Tree> parts;
  size_t first = 0;
  size_t end = SIZE_MAX;

  // Throws BadInput.
  static Tree parse(std::string_view text);

  // Null unless it names the part, or all parts with *.
  const Tree* part(const std::string& name) const;
  // `brief`, with the parts of `whole` that this names.
  Json add_to(Json brief, const Json& whole) const;
};

// As a literal that Python's ast.literal_eval reads.
std::string as_python(const Json& json);

}  // namespace grinder::jenkins
