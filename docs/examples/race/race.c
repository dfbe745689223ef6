/* A test with a real data race: threads draw ticket numbers from a counter that has no lock.
 *
 *   cc -O2 -pthread race.c -o race && ./race 2
 *
 * Two threads that read the counter before either has written it back draw the same ticket. With two cores they
 * can do so whenever they overlap. With one, a thread has to be preempted inside draw_ticket(), which is rare.
 * Compile with -DLOCKED for the fix.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { max_threads = 64, tickets_each = 1000 };

static long last_ticket;
static int threads;
static atomic_int threads_ready;

static long draw_ticket(void) {
#ifdef LOCKED
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
#endif
  const long ticket = ++last_ticket;
#ifdef LOCKED
  pthread_mutex_unlock(&lock);
#endif
  return ticket;
}

static void* serve_customers(void* unused) {
  /* Starting a thread takes longer than its work, so they wait for each other. */
  ++threads_ready;
  while (threads_ready < threads) sched_yield();
  char receipt[32];
  for (int customer = 0; customer < tickets_each; ++customer) {
    snprintf(receipt, sizeof receipt, "ticket %ld", draw_ticket());
  }
  return unused;
}

int main(int argc, char** argv) {
  threads = argc == 2 ? atoi(argv[1]) : 0;
  if (threads < 1 || threads > max_threads) {
    fprintf(stderr, "usage: race THREADS (1 to %d)\n", max_threads);
    return 2;
  }
  pthread_t workers[max_threads];
  for (int i = 0; i < threads; ++i) {
    if (pthread_create(&workers[i], NULL, serve_customers, NULL) != 0) {
      fprintf(stderr, "cannot start a thread\n");
      return 2;
    }
  }
  for (int i = 0; i < threads; ++i) pthread_join(workers[i], NULL);

  const long expected = (long)threads * tickets_each;
  if (last_ticket != expected) {
    printf("FAILED: expected %ld tickets, but the counter says %ld\n", expected, last_ticket);
    return 1;
  }
  printf("ok: %ld tickets\n", expected);
  return 0;
}
