#include "agent/verdict/signature.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <map>

#include "agent/verdict/diagnosis.hpp"
#include "agent/verdict/old_signature.hpp"
#include "schema/base/bytes.hpp"
#include "schema/reports/log_lines.hpp"

namespace grinder {
namespace {

constexpr size_t max_title_bytes = 240;

// Replaces whole words only, since an agent's name may be as short as "ci".
std::string without_run_specifics(std::string text, Strings specifics) {
  std::sort(specifics.begin(), specifics.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
  const auto joins_word = [&text](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (const std::string& specific : specifics) {
    if (specific.size() < 2) continue;
    const std::string_view stand_in = specific.starts_with('/') ? "/dir" : "<agent>";
    for (size_t at = text.find(specific); at != std::string::npos; at = text.find(specific, at + 1)) {
      if (joins_word(at - 1) || joins_word(at + specific.size())) continue;
      text.replace(at, specific.size(), stand_in);
      at += stand_in.size() - 1;
    }
  }
  return text;
}

// Parameters and seeds go, but test1 and test2 stay apart.
std::string stable_test_name(const std::string& name) {
  static const Pattern path{R"((^|[ \[=])/\S*/)"};
  static const Pattern value{R"(\b(?:\d[\w.]*|[0-9a-f]{8,}\b))"};
  return value.replaced(path.replaced(name, R"(\1)"), "N");
}

struct Naming {
  std::string signature;
  std::string title;
};

Naming naming_of(const Cause& cause, Outcome outcome, const Strings& run_specific) {
  static const Pattern plural{R"((\bN \w+)s\b)"};
  const std::string message = masked(without_run_specifics(cause.message.substr(0, 2000), run_specific));
  const std::string test = stable_test_name(without_run_specifics(cause.test.substr(0, 2000), run_specific));

  std::string identity = test.empty() ? cause.kind : test + ": " + cause.kind;
  if (!cause.site.empty()) identity += " " + cause.site;
  const bool message_has_words = message.find_first_not_of("N -,.:[]()") != std::string::npos;
  const std::string title = message_has_words ? identity + ": " + message : identity;
  if (cause.site.empty() || cause.message_counts) identity += "\n" + plural.replaced(message, R"(\1)");
  return {sha256_hex(std::string(name_of(outcome)) + "\n" + identity).substr(0, 16),
          shortened(printable(title), max_title_bytes)};
}

}  // namespace

std::string signal_name(int signal) {
  static const std::map<int, std::string> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"},
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"},
      {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}, {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},
      {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = names.find(signal);
  return found == names.end() ? "signal " + std::to_string(signal) : found->second;
}

void sign(const Evidence& evidence, Judgement& judgement) {
  const Outcome outcome = judgement.outcome;
  sign_as(diagnose(evidence, outcome), evidence.run_specific, judgement);
  judgement.alias = naming_of(first_release::cause_of(evidence, outcome), outcome, evidence.run_specific).signature;
}

void sign_as(const Cause& cause, const Strings& run_specific, Judgement& judgement) {
  Naming naming = naming_of(cause, judgement.outcome, run_specific);
  judgement.alias = judgement.signature = std::move(naming.signature);
  judgement.title = std::move(naming.title);
  const std::string& message = cause.full_message.empty() ? cause.message : cause.full_message;
  judgement.message = shortened(printable(trimmed(message).substr(0, 4 * max_reason_bytes)), max_reason_bytes);
}

}  // namespace grinder
