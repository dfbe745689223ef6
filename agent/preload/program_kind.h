#pragma once

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/preload/plan.h"

// NOLINTBEGIN: this is C, which the agent's C++ includes.

enum { chaos_head_bytes = 1024 };

static inline void chaos_elf_kind(const char* head, uint8_t kind[4]) {
  memcpy(kind, head + EI_CLASS, 2);
  memcpy(kind + 2, head + EI_NIDENT + sizeof(Elf64_Half), 2);
}

// What would keep the library out of the program whose file begins with `head`.
static inline enum chaos_obstacle chaos_obstacle_in(const char* head, size_t size, const struct stat* status,
                                                    const uint8_t own_kind[4]) {
  if (((status->st_mode & S_ISUID) != 0 && status->st_uid != getuid()) ||
      ((status->st_mode & S_ISGID) != 0 && status->st_gid != getgid()))
    return obstacle_setuid;
  Elf64_Ehdr file;
  if (size < sizeof file || memcmp(head, ELFMAG, SELFMAG) != 0) return obstacle_none;
  uint8_t kind[4];
  chaos_elf_kind(head, kind);
  if (memcmp(kind, own_kind, sizeof kind) != 0) return obstacle_foreign;
  memcpy(&file, head, sizeof file);
  for (size_t index = 0; index < file.e_phnum; ++index) {
    Elf64_Phdr segment;
    if (file.e_phoff > size || file.e_phoff + (index + 1) * sizeof segment > size) return obstacle_none;
    memcpy(&segment, head + file.e_phoff + index * sizeof segment, sizeof segment);
    if (segment.p_type == PT_INTERP) return obstacle_none;
  }
  return obstacle_static;
}

// NOLINTEND
