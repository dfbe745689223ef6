#pragma once

#include <string>

#include "agent/process/execution.hpp"
#include "agent/runner/context.hpp"
#include "agent/verdict/judge.hpp"
#include "agent/verdict/masking.hpp"

namespace grinder {

// The secrets of one attempt, and all the ways in which their values are kept from leaving this machine.
class Secrets {
 public:
  // They are read for each attempt, so a changed one needs no restart. Throws std::runtime_error if one is missing.
  Secrets(const Strings& names, const AgentContext& agent);

  const Environment& variables() const { return variables_; }
  std::string masked(std::string_view text) const { return masker_.masked(text); }
  // Masks what was read from the run's files. It comes before judging, which shortens text, and could halve a secret.
  void mask(Evidence& evidence) const;
  bool appear_in_file(const std::string& path) const;

  // Passes output on to `sink`, masked. Call `flush` when the process has ended.
  void pass_on(std::string_view bytes, const OutputSink& sink);
  void flush(const OutputSink& sink);

 private:
  Environment variables_;
  Masker masker_;
};

}  // namespace grinder
