/* A test with a race that is almost never lost: two buyers each see the last item in stock, and both take it.
 *
 *   cc -g -pthread shop.c -o shop && ./shop
 *
 * Every access holds the lock, so no race detector objects. The fault is that the lock is let go between the look and
 * the sale.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int stock = 1;

static int in_stock(void) {
  pthread_mutex_lock(&lock);
  const int has_some = stock > 0;
  pthread_mutex_unlock(&lock);
  return has_some;
}

static void sell(void) {
  pthread_mutex_lock(&lock);
  --stock;
  pthread_mutex_unlock(&lock);
}

static void* buy(void* unused) {
  if (in_stock()) sell();
  return unused;
}

int main(void) {
  pthread_t early;
  if (pthread_create(&early, NULL, buy, NULL) != 0) return 2;
  usleep(2000);
  buy(NULL);
  pthread_join(early, NULL);
  if (stock >= 0) return 0;
  puts("FAILED: sold more than was in stock");
  return 1;
}
