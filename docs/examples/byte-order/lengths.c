// A length is stored in as few bytes as it needs. The test stores one, drawn from its seed, and reads it back.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Below 128 it is one byte. Otherwise the first byte says how many follow.
static void encode(uint64_t length, unsigned char* out) {
  if (length < 128) {
    out[0] = (unsigned char)length;
    return;
  }
  size_t width = 1;
  while (width < sizeof length && length >> (8 * width) != 0) ++width;
  out[0] = (unsigned char)(128 + width);
  // The bug: a number's first bytes are its low ones only on a little-endian machine.
  memcpy(out + 1, &length, width);
}

static uint64_t decode(const unsigned char* in) {
  if (in[0] < 128) return in[0];
  uint64_t length = 0;
  memcpy(&length, in + 1, in[0] - 128);
  return length;
}

int main(int argc, char** argv) {
  const uint64_t length = argc > 1 ? strtoul(argv[1], NULL, 10) % 400 : 300;
  unsigned char bytes[1 + sizeof length];
  encode(length, bytes);
  if (decode(bytes) == length) return 0;
  printf("FAILED: stored the length %lu and read back %lu\n", length, decode(bytes));
  return 1;
}
