// Where to pause, and for how long.
#include "agent/preload/library.h"

__thread struct thread self __attribute__((tls_model("initial-exec")));

// How often each thread has made each call from each caller and depth. That tells most places apart without the cost
// of a stack. A lost update or a collision only changes the odds.
enum { visit_slots = 1 << 14 };
static uint32_t visits[visit_slots];

static const int64_t millisecond = 1000000;

static int64_t clamped(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

static float fraction_of(uint64_t bits) {
  return (float)(bits >> 40) / (float)(1 << 24);
}

uint64_t identity_for_child(void) {
  ADD(&plan->progress.tasks, 1);
  // What a thread does next, now that it has company, is worth as much as its first calls.
  self.novelty /= (float)(self.children < 4 ? 4 : 1);
  return mix(self.identity, ++self.children);
}

// How long the run has gone on with nothing held.
static int64_t own_time(void) {
  const int64_t time = monotonic_now() - plan->progress.first_start - plan->progress.paused;
  return time > 0 ? time : 0;
}

// Each thread has an allowance of its own, so that a runtime's start-up leaves some for the test. Both that and the
// run's grow as it goes on.
static bool has_time_for(int64_t length) {
  const int64_t for_thread = clamped(3 * length, 10 * millisecond, INT64_MAX);
  const int64_t for_run = clamped(32 * length, for_thread, 3000 * millisecond);
  const int64_t earned = own_time() / 2;
  return self.paused < for_thread + earned && plan->progress.paused < for_run + earned;
}

// Most races begin where a thread or process does. Few depend on when a wait ends, or on a look at a file.
static float promise_of(enum chaos_call call, bool after) {
  if (call == call_start || call == call_thread_start || call == call_fork_child) return 3;
  if (call == call_pthread_create || call == call_fork || call == call_posix_spawn) return after ? 3 : 0.5F;
  return call == call_pthread_join || call == call_waitpid || call == call_close || call == call_stat ? 0.3F : 1;
}

// A call is likelier to be chosen the newer it is to its thread, and the less that thread has done. So a hot, sound
// lock does not use up the time, and a short-lived worker is not lost among the calls of a runtime's start-up.
static uint32_t drawn_length(const struct chaos_stack* at, uint32_t visit, uint64_t luck) {
  const float newness = promise_of(at->call, at->after) / (float)visit;
  const float novelty = self.novelty;
  self.novelty += newness;
  const uint32_t tasks = plan->progress.tasks;
  // To hold the only thread there is changes no order.
  const float company = tasks == 0 ? 0.05F : 64 / (64 + (float)tasks);
  const float odds = plan->orders.eagerness * company * newness / (novelty + 6);
  if (fraction_of(luck) >= odds / (1 + odds) || !has_time_for(plan->orders.pause_microseconds * 1000L)) return 0;
  // Lengths differ, so that two threads which are both held do not keep their order.
  const uint32_t length = (uint32_t)((float)plan->orders.pause_microseconds * (1 - fraction_of(mix(luck, 0)) / 2));
  self.paused += length * 1000L;
  return length;
}

// The agent names new sites after the run, and tells later runs which of them are targets.
static void record_site(uint64_t key, const struct chaos_stack* stack) {
  for (uint64_t probe = 0; probe < 32; ++probe) {
    struct chaos_site* site = &plan->sites[(key + probe) % chaos_max_sites];
    uint64_t found = 0;
    if (SWAP_IF(&site->key, &found, key)) site->stack = *stack;
    if (found == 0 || found == key) return;
  }
}

static uint32_t ordered_length(uint64_t key, bool is_new_to_thread, uint64_t luck) {
  for (uint32_t index = 0; index < plan->orders.target_count && index < chaos_max_targets; ++index) {
    struct chaos_target* target = &plan->targets[index];
    if (target->key != key) continue;
    const uint32_t visit = ADD(&target->visits, 1) + 1;
    // A place in a loop, or in very many threads, is paused at ever more rarely, so that the run still ends.
    const bool has_time = plan->progress.paused < 48 * 1000L * target->microseconds + own_time() / 2;
    if (visit > 1 && (is_new_to_thread ? luck % visit >= 64 : luck % visit >= 24 || !has_time)) return 0;
    return (uint32_t)((float)target->microseconds * (1 + fraction_of(luck)));
  }
  return 0;
}

static uint64_t locate(struct chaos_stack* stack) {
  const bool is_whole_program = stack->call == call_start || stack->call == call_exit;
  const uint64_t frames = is_whole_program ? take_program_as_stack(stack) : take_stack(stack);
  return mix(frames, stack->call * 4U + stack->after * 2U + stack->in_worker) | 1;
}

struct chaos_pause consider_pause(enum chaos_call call, bool after, const void* caller) {
  struct chaos_pause pause = {{(uint8_t)call, after, self.is_worker || call == call_thread_start}};
  const bool is_watched = (plan->orders.watched[call] >> after & 1) != 0;
  if (self.is_busy || (plan->orders.pause_microseconds == 0 && !is_watched)) return pause;
  self.is_busy = true;
  const int error = errno;
  // Neither the depth nor the low bits of an address change with the layout of memory, so a seed repeats its choices.
  const uintptr_t depth = caller ? self.stack_base - (uintptr_t)__builtin_frame_address(0) : 0;
  const uint64_t place = mix(mix(self.identity, depth), ((uintptr_t)caller & 0xfff) << 8 | call << 1 | after);
  const uint32_t visit = visits[place % visit_slots] < UINT32_MAX ? ++visits[place % visit_slots] : UINT32_MAX;
  const uint64_t luck = mix(mix(plan->orders.seed, place), visit);
  uint64_t key = 0;
  if (is_watched && mix(luck, 1) % visit < 256) {
    key = locate(&pause.stack);
    record_site(key, &pause.stack);
    pause.microseconds = ordered_length(key, visit == 1, luck);
  }
  if (pause.microseconds == 0 && plan->orders.pause_microseconds != 0)
    pause.microseconds = drawn_length(&pause.stack, visit, luck);
  if (pause.microseconds != 0 && key == 0) locate(&pause.stack);
  errno = error;
  self.is_busy = false;
  return pause;
}

// Time in which several threads are held counts once.
static void account_for(int64_t length) {
  struct chaos_progress* progress = &plan->progress;
  const int64_t now = monotonic_now();
  int64_t until = progress->paused_until;
  while (until < now + length && !SWAP_IF(&progress->paused_until, &until, now + length)) {
  }
  if (until < now + length) ADD(&progress->paused, now + length - (until > now ? until : now));
}

void make_pause(const struct chaos_pause* pause) {
  if (pause->microseconds == 0) return;
  const int error = errno;
  const uint32_t index = ADD(&plan->progress.pause_count, 1);
  if (index < chaos_max_pauses) plan->pauses[index] = *pause;
  account_for(pause->microseconds * 1000L);
  hold_for(pause->microseconds * 1000L);
  errno = error;
}

void maybe_pause(enum chaos_call call, bool after, const void* caller) {
  const struct chaos_pause pause = consider_pause(call, after, caller);
  make_pause(&pause);
}
