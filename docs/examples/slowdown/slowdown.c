/* Allocates and frees small blocks. It has few loads and stores for ASan to check, yet runs far slower under it and
 * needs far more memory: ASan surrounds each block with guard zones, and holds freed blocks back from reuse.
 */
#include <stdio.h>
#include <stdlib.h>

enum { live_blocks = 64, allocations = 400000 };

int main(void) {
  char* blocks[live_blocks] = {0};
  for (int i = 0; i < allocations; ++i) {
    char** block = &blocks[i % live_blocks];
    free(*block);
    *block = malloc(16 + i % 200);
    if (*block == NULL) return 1;
    **block = 1;
  }
  for (int i = 0; i < live_blocks; ++i) free(blocks[i]);
  puts("ok");
  return 0;
}
