#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

// Hashing, randomness, compression and base64.
namespace grinder {

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  std::string finish_hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256_hex(std::string_view bytes);
std::string sha256_of_file(const std::string& path);
bool is_sha256_hex(std::string_view text);
std::string hmac_hex(std::string_view key, std::string_view bytes);

// Takes the same time wherever the two differ.
bool same_secret(std::string_view one, std::string_view other);

std::string random_hex(size_t bytes);
uint64_t random_bits();

// Scatters the bits of a number: the same input always gives the same output.
uint64_t scramble(uint64_t value);

std::string compress(std::string_view bytes);
// Throws BadInput if the data is damaged or would unpack to more than `limit`.
std::string decompress(std::string_view packed, size_t limit);

std::string to_base64(std::string_view bytes);
// Throws BadInput.
std::string from_base64(std::string_view text);

}  // namespace grinder
