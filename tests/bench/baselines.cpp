#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "coordinator/store/migrations.hpp"
#include "schema/base/bytes.hpp"
#include "tests/bench/tool.hpp"

namespace grinder::bench {

Seconds spawn_loop(int64_t runs, int workers) {
  std::atomic<int64_t> left = runs;
  const auto work = [&left] {
    std::string program = "/bin/true";
    const std::array<char*, 2> arguments = {program.data(), nullptr};
    for (pid_t child = 0; left-- > 0; waitpid(child, nullptr, 0)) {
      if (posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) std::abort();
    }
  };
  const Seconds began = steady_now();
  std::vector<std::jthread> threads(workers);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return steady_now() - began;
}

Seconds insert_loop(const std::string& directory, int64_t rows) {
  Database database(directory + "/bare.db", Database::Access::write);
  migrate(database);
  const Seconds began = steady_now();
  for (int64_t run = 0; run < rows;) {
    Transaction transaction(database, Database::Access::write);
    for (const int64_t last = std::min(rows, run + 1000); run < last; ++run) {
      const uint64_t noise = scramble(run);
      database.run(
          "INSERT INTO runs (grind, run, variant, round, machine, outcome, exit_code, seed, seconds, cpu_seconds, "
          "peak_bytes, leaked, attempts, serial, ended_at) VALUES (1, ?1, 0, ?1, ?2, 0, 0, ?3, ?4, ?4, 1500000, 0, 1, "
          "1, ?5)",
          run, noise >> 4, 100'000'000 + noise % 900'000'000, 0.001 + static_cast<double>(noise % 100) / 1e6,
          wall_now());
    }
    transaction.commit();
  }
  return steady_now() - began;
}

}  // namespace grinder::bench
