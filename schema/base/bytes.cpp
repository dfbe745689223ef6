#include "schema/base/bytes.hpp"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <zstd.h>

#include <array>
#include <random>

#include "schema/base/error.hpp"
#include "schema/base/files.hpp"

namespace grinder {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
using Digest = std::array<unsigned char, 32>;

const unsigned char* as_unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string to_hex(const Digest& digest) {
  std::string text;
  for (const unsigned char byte : digest) text += {hex_digits[byte >> 4], hex_digits[byte & 15]};
  return text;
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) throw std::runtime_error("OpenSSL has no SHA-256");
}

void Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::finish_hex() {
  Digest digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return to_hex(digest);
}

std::string sha256_hex(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish_hex();
}

std::string sha256_of_file(const std::string& path) {
  const Fd fd = open_file(path, O_RDONLY);
  Sha256 hash;
  for (std::string chunk; !(chunk = read_up_to(fd, 1 << 20)).empty();) hash.add(chunk);
  return hash.finish_hex();
}

bool is_sha256_hex(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of(hex_digits) == std::string_view::npos;
}

std::string hmac_hex(std::string_view key, std::string_view bytes) {
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), as_unsigned(bytes), bytes.size(), digest.data(),
           nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL has no HMAC-SHA-256");
  }
  return to_hex(digest);
}

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

uint64_t random_bits() {
  std::random_device source("/dev/urandom");
  return std::uniform_int_distribution<uint64_t>()(source);
}

std::string random_hex(size_t bytes) {
  std::random_device source("/dev/urandom");
  std::string text;
  while (text.size() < bytes * 2) text += hex_digits[source() & 15];
  return text;
}

// The output function of SplitMix64.
uint64_t scramble(uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

std::string compress(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  packed.resize(size);
  packed.shrink_to_fit();
  return packed;
}

std::string decompress(std::string_view packed, size_t limit) {
  // The library's two error values are larger than any limit.
  const unsigned long long size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > limit) throw BadInput("", "compressed data is damaged or too large");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
    throw BadInput("", "compressed data is damaged");
  }
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  auto* output = reinterpret_cast<unsigned char*>(text.data());
  text.resize(EVP_EncodeBlock(output, as_unsigned(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  auto* output = reinterpret_cast<unsigned char*>(bytes.data());
  const int size = EVP_DecodeBlock(output, as_unsigned(text), static_cast<int>(text.size()));
  // OpenSSL counts the padding as data.
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  if (size < padding) throw BadInput("", "not base64");
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace grinder
