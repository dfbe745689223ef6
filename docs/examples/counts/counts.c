/* Fills a hash table. With SALTED set, the hash function takes a random salt, as those of many languages do. The
 * result is the same, but the collisions are not, so the instruction count changes from run to run.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

enum { buckets = 1 << 14, keys = 15000 };

static unsigned table[buckets];
static unsigned salt;

static unsigned hash(unsigned key) {
  key = (key ^ salt) * 0x9e3779b1u;
  key = (key ^ (key >> 15)) * 0x85ebca6bu;
  return key >> 18;
}

static unsigned find_free_bucket(unsigned bucket) {
  while (table[bucket] != 0) bucket = (bucket + 1) % buckets;
  return bucket;
}

int main(void) {
  if (getenv("SALTED") != NULL && getentropy(&salt, sizeof salt) != 0) {
    perror("getentropy");
    return 1;
  }
  for (unsigned key = 1; key <= keys; ++key) table[find_free_bucket(hash(key))] = key;
  puts("ok");
  return 0;
}
