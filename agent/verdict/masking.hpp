#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/base/text.hpp"

namespace grinder {

// Replaces secrets in a stream of bytes by ***. Where the chunks are split makes no difference.
class Masker {
 public:
  // Each longer line of a secret is masked by itself too, since output often indents or prefixes lines.
  explicit Masker(const Strings& secrets);

  bool has_secrets() const { return !needles_.empty(); }
  bool has_masked() const { return has_masked_; }
  // What can be let out so far. An end that may be the start of a secret is held back.
  std::string add(std::string_view chunk);
  // The rest. The next chunk starts a new stream.
  std::string finish();
  // For text that is all there, and no part of the stream.
  std::string masked(std::string_view text) const;

 private:
  size_t undecided_bytes() const;
  std::string release(size_t count);

  Strings needles_;
  std::string pending_;
  std::vector<bool> is_secret_;  // For each byte of `pending_`.
  bool in_mask_ = false;
  bool has_masked_ = false;
};

}  // namespace grinder
