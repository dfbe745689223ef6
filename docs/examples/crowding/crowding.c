/* Sums a table that is larger than a core's own caches. Every run executes the same instructions, but copies that run
 * at once compete for cores, for the shared cache and for memory.
 */
#include <stdio.h>

enum { cells = 1 << 21, cells_per_line = 8, passes = 8 };

static long table[cells];

static void fill(void) {
  for (int cell = 0; cell < cells; cell += cells_per_line) table[cell] = cell;
}

static long sum(void) {
  long total = 0;
  for (int cell = 0; cell < cells; cell += cells_per_line) total += table[cell];
  return total;
}

int main(void) {
  fill();
  long total = 0;
  for (int pass = 0; pass < passes; ++pass) total += sum();
  printf("%ld\n", total);
  return 0;
}
