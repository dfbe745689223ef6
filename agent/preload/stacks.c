// Takes a short stack with a private copy of the compiler's unwinder. It learns of the loaded files from /proc, since
// the loader's own list has a lock, which a signal handler or the child of a fork may find taken.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

#include "agent/preload/library.h"

// A range of executable memory.
struct code {
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;       // What the loader added to the file's addresses.
  void* unwind_tables;  // Null for code that was made at run time.
  uint64_t name_hash;
  int module;  // Its index in the plan, or -1.
};

enum { max_codes = 512 };
static struct code codes[max_codes];
static int code_count;
// The process one of whose threads is using all this. After a fork it is the parent, and so counts as nobody.
static long holder;

static bool take_turn(void) {
  const long process = SYSTEM(getpid, 0);
  for (int tries = 0; tries < 200; ++tries) {
    long found = __atomic_load_n(&holder, __ATOMIC_ACQUIRE);
    if (found != process && SWAP_IF(&holder, &found, process)) return true;
    hold_for(20000);
  }
  return false;
}

static void end_turn(void) {
  __atomic_store_n(&holder, 0, __ATOMIC_RELEASE);
}

static void name_module(struct code* code, const char* path) {
  code->name_hash = hash_text(strrchr(path, '/'));
  const size_t size = strlen(path) + 1;
  if (size > chaos_path_bytes) return;
  code->module = index_in(plan->progress.module_keys, chaos_max_modules, hash_text(path) | 1);
  if (code->module >= 0) memcpy(plan->modules[code->module], path, size);
}

static bool read_headers(struct code* code, uintptr_t base) {
  const ElfW(Ehdr)* file = (const ElfW(Ehdr)*)base;
  if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_phoff + file->e_phnum * sizeof(ElfW(Phdr)) > 4096)
    return false;
  const ElfW(Phdr)* segments = (const ElfW(Phdr)*)(base + file->e_phoff);
  for (int index = 0; index < file->e_phnum; ++index) {
    const ElfW(Phdr)* segment = &segments[index];
    if (segment->p_type == PT_LOAD && segment->p_offset == 0) code->bias = base - segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME) code->unwind_tables = (void*)(code->bias + segment->p_vaddr);
  }
  return true;
}

static uintptr_t take_hex(const char** text) {
  uintptr_t value = 0;
  for (; **text >= '0'; ++*text) value = value * 16 + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
  ++*text;
  return value;
}

// Where the last file that was listed begins.
struct file_start {
  uintptr_t address;
  uint64_t path_hash;
};

// A line is "START-END rwxp OFFSET DEVICE INODE PATH". True once `address` has been dealt with.
static bool read_mapping(const char* line, uintptr_t address, struct file_start* file) {
  struct code code = {.module = -1};
  code.start = take_hex(&line);
  code.end = take_hex(&line);
  const bool is_readable = line[0] == 'r';
  line += 5;
  const uintptr_t offset = take_hex(&line);
  const char* path = strchr(line, '/');
  if (path && offset == 0 && is_readable) *file = (struct file_start){code.start, hash_text(path)};
  if (address < code.start || address >= code.end) return address < code.start;
  if (path && hash_text(path) == file->path_hash && read_headers(&code, file->address)) name_module(&code, path);
  if (code_count == max_codes) code_count = 0;
  codes[code_count++] = code;
  return true;
}

static void learn_code_at(uintptr_t address) {
  static char buffer[4096];
  static char line[chaos_path_bytes + 128];
  const long maps = SYSTEM(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (maps < 0) return;
  struct file_start file = {0};
  size_t length = 0;
  bool is_done = false;
  for (long size = 0; !is_done && (size = SYSTEM(read, maps, buffer, sizeof buffer)) > 0;) {
    for (long at = 0; at < size && !is_done; ++at) {
      if (buffer[at] != '\n') {
        if (length < sizeof line - 1) line[length++] = buffer[at];
        continue;
      }
      line[length] = '\0';
      length = 0;
      is_done = read_mapping(line, address, &file);
    }
  }
  SYSTEM(close, maps);
}

static const struct code* known_code_at(uintptr_t address) {
  for (int index = 0; index < code_count; ++index) {
    if (address >= codes[index].start && address < codes[index].end) return &codes[index];
  }
  return NULL;
}

static const struct code* code_at(uintptr_t address) {
  if (!known_code_at(address)) learn_code_at(address);
  return known_code_at(address);
}

// The unwinder asks this in place of glibc 2.35's function.
int __wrap__dl_find_object(void* address, struct dl_find_object* found) {
  const struct code* code = code_at((uintptr_t)address);
  if (!code || !code->unwind_tables) return -1;
  *found = (struct dl_find_object){.dlfo_eh_frame = code->unwind_tables};
  return 0;
}

// Another file may come to lie where this one was.
DECLARE_NEXT(dlclose);
EXPORT int dlclose(void* handle) {
  const int result = NEXT(dlclose)(handle);
  const bool has_turn = plan && take_turn();
  code_count = 0;
  if (has_turn) end_turn();
  return result;
}

struct walk {
  struct chaos_stack* stack;
  uint64_t hash;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context* context, void* argument) {
  struct walk* walk = argument;
  struct chaos_stack* stack = walk->stack;
  const uintptr_t address = _Unwind_GetIP(context);
  const struct code* code = address ? code_at(address - 1) : NULL;
  if (!code || code->module < 0) return _URC_END_OF_STACK;
  if ((uintptr_t)add_frame >= code->start && (uintptr_t)add_frame < code->end) return _URC_NO_REASON;
  stack->modules[stack->depth] = (uint8_t)code->module;
  stack->addresses[stack->depth] = (uint32_t)(address - code->bias);
  walk->hash = mix(mix(walk->hash, code->name_hash), address - code->bias);
  return ++stack->depth < chaos_frames && code->unwind_tables ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint64_t take_stack(struct chaos_stack* stack) {
  struct walk walk = {stack, 0};
  if (!take_turn()) return 0;
  _Unwind_Backtrace(add_frame, &walk);
  end_turn();
  return walk.hash;
}

uint64_t take_program_as_stack(struct chaos_stack* stack) {
  char path[chaos_path_bytes] = "";
  struct code program = {.module = -1};
  if (SYSTEM(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) > 0 && path[0] == '/')
    name_module(&program, path);
  stack->modules[0] = (uint8_t)program.module;
  stack->depth = program.module >= 0;
  return program.name_hash;
}
