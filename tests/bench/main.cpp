#include <fmt/core.h>

#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/base/text.hpp"
#include "tests/bench/tool.hpp"

int main(int argc, char** argv) {
  using namespace grinder;
  return run_program("grinder-bench", [&] {
    const Strings words(argv + 1, argv + argc);
    const int64_t count = words.size() == 3 ? to_integer(words[2]).value_or(0) : 0;
    if (count < 1)
      throw BadInput("", "./dev bench runs this, as: spawn WORKERS N, insert DIR N, read KIND N or agents URL N");
    if (words[0] == "agents") bench::simulate_agents(words[1], read_token(""), count);
    fmt::print("{}\n", words[0] == "spawn"    ? bench::spawn_loop(count, std::stoi(words[1]))
                       : words[0] == "insert" ? bench::insert_loop(words[1], count)
                                              : bench::read_text(words[1], count));
    return 0;
  });
}
