#include "agent/verdict/masking.hpp"

#include <algorithm>

namespace grinder {

Masker::Masker(const Strings& secrets) {
  for (const std::string& secret : secrets) {
    if (!secret.empty()) needles_.push_back(secret);
    if (secret.find('\n') == std::string::npos) continue;
    for (const std::string_view line : split(secret, '\n')) {
      if (trimmed(line).size() >= 8) needles_.emplace_back(trimmed(line));
    }
  }
}

std::string Masker::add(std::string_view chunk) {
  pending_ += chunk;
  is_secret_.resize(pending_.size());
  for (const std::string& needle : needles_) {
    for (size_t at = pending_.find(needle); at != std::string::npos; at = pending_.find(needle, at + 1)) {
      std::fill_n(is_secret_.begin() + static_cast<ptrdiff_t>(at), needle.size(), true);
    }
  }
  return release(pending_.size() - undecided_bytes());
}

std::string Masker::finish() {
  std::string rest = release(pending_.size());
  in_mask_ = false;
  return rest;
}

std::string Masker::masked(std::string_view text) const {
  if (!has_secrets()) return std::string(text);
  Masker fresh({});
  fresh.needles_ = needles_;
  const std::string most = fresh.add(text);
  return most + fresh.finish();
}

size_t Masker::undecided_bytes() const {
  size_t longest = 0;
  for (const std::string& needle : needles_) {
    for (size_t size = std::min(needle.size() - 1, pending_.size()); size > longest; --size) {
      if (needle.starts_with(std::string_view(pending_).substr(pending_.size() - size))) longest = size;
    }
  }
  return longest;
}

std::string Masker::release(size_t count) {
  std::string released;
  for (size_t at = 0; at < count; ++at) {
    if (!is_secret_[at]) released += pending_[at];
    if (is_secret_[at] && !in_mask_) released += "***";
    in_mask_ = is_secret_[at];
    has_masked_ = has_masked_ || in_mask_;
  }
  pending_.erase(0, count);
  is_secret_.erase(is_secret_.begin(), is_secret_.begin() + static_cast<ptrdiff_t>(count));
  return released;
}

}  // namespace grinder
