// Lists directories in another order. As on a real file system, one directory keeps its order throughout a run.
// This allocates, as the C library's own listing does.
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/preload/library.h"

struct entry {
  uint64_t rank;
  struct dirent64 value;
};

struct listing {
  DIR* directory;
  struct entry* entries;
  long count;
  long position;
  int error;  // That ended the real listing.
  bool is_read;
};

// With more open at once, the rest keep their order.
enum { max_listings = 128 };
static struct listing listings[max_listings];

DECLARE_NEXT(readdir);
DECLARE_NEXT(readdir64);
DECLARE_NEXT(closedir);
DECLARE_NEXT(rewinddir);
DECLARE_NEXT(telldir);
DECLARE_NEXT(seekdir);

static struct listing* listing_of(DIR* directory, bool may_begin) {
  if (!plan || !plan->orders.shuffles_listings || !directory) return NULL;
  for (int index = 0; index < max_listings; ++index) {
    if (__atomic_load_n(&listings[index].directory, __ATOMIC_ACQUIRE) == directory) return &listings[index];
  }
  for (int index = 0; may_begin && index < max_listings; ++index) {
    DIR* none = NULL;
    if (SWAP_IF(&listings[index].directory, &none, directory)) return &listings[index];
  }
  return NULL;
}

// By when the run first listed the directory, since its inode differs from run to run.
static uint64_t order_of(DIR* directory) {
  struct stat status = {0};
  SYSTEM(fstat, dirfd(directory), &status);
  const uint64_t key = mix(status.st_dev, status.st_ino) | 1;
  return mix(plan->orders.seed, (uint64_t)index_in(plan->progress.directories, chaos_max_directories, key));
}

static int by_rank(const void* one, const void* other) {
  const uint64_t a = ((const struct entry*)one)->rank, b = ((const struct entry*)other)->rank;
  return (a > b) - (a < b);
}

static void read_all(struct listing* listing) {
  const int error = errno;
  const uint64_t order = order_of(listing->directory);
  const struct dirent64* found = NULL;
  for (long room = 0; errno = 0, (found = NEXT(readdir64)(listing->directory));) {
    if (listing->count == room) {
      struct entry* more = realloc(listing->entries, (size_t)(room = 2 * room + 16) * sizeof *more);
      if (!more) break;
      listing->entries = more;
    }
    struct entry* entry = &listing->entries[listing->count++];
    memcpy(&entry->value, found, offsetof(struct dirent64, d_name) + strnlen(found->d_name, NAME_MAX));
    entry->value.d_name[strnlen(found->d_name, NAME_MAX)] = '\0';
    entry->rank = mix(order, hash_text(found->d_name));
  }
  listing->error = errno;
  listing->is_read = true;
  if (listing->count > 1) qsort(listing->entries, (size_t)listing->count, sizeof *listing->entries, by_rank);
  errno = error;
}

static void* next_entry(struct listing* listing) {
  if (!listing->is_read) read_all(listing);
  if (listing->position >= 0 && listing->position < listing->count) return &listing->entries[listing->position++].value;
  if (listing->error != 0) errno = listing->error;
  return NULL;
}

static void forget(struct listing* listing) {
  if (!listing) return;
  free(listing->entries);
  *listing = (struct listing){.directory = listing->directory};
  __atomic_store_n(&listing->directory, NULL, __ATOMIC_RELEASE);
}

_Static_assert(sizeof(struct dirent) == sizeof(struct dirent64), "the library is for 64-bit systems");

EXPORT struct dirent* readdir(DIR* directory) {
  struct listing* listing = listing_of(directory, true);
  return listing ? next_entry(listing) : NEXT(readdir)(directory);
}

EXPORT struct dirent64* readdir64(DIR* directory) {
  struct listing* listing = listing_of(directory, true);
  return listing ? next_entry(listing) : NEXT(readdir64)(directory);
}

EXPORT long telldir(DIR* directory) {
  const struct listing* listing = listing_of(directory, true);
  return listing ? listing->position : NEXT(telldir)(directory);
}

EXPORT void seekdir(DIR* directory, long position) {
  struct listing* listing = listing_of(directory, false);
  listing ? (void)(listing->position = position) : NEXT(seekdir)(directory, position);
}

EXPORT void rewinddir(DIR* directory) {
  forget(listing_of(directory, false));
  NEXT(rewinddir)(directory);
}

EXPORT int closedir(DIR* directory) {
  forget(listing_of(directory, false));
  return NEXT(closedir)(directory);
}
