#include "agent/runner/secrets.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <algorithm>

#include "agent/process/test_user.hpp"

namespace grinder {
namespace {

constexpr size_t max_secret_bytes = 64 << 10;

std::string value_of(const std::string& name, const AgentContext& agent) {
  const auto missing = [&](const std::string& why) {
    return std::runtime_error(fmt::format("{} has no secret {}: {}", agent.machine.name, name, why));
  };
  if (agent.secrets_directory.empty()) {
    if (agent.has_callers_environment && agent.inherited.contains(name)) return agent.inherited.at(name);
    throw missing(agent.has_callers_environment ? "it is not in the environment"
                                                : "its agent was started without --secrets");
  }
  const FileRights rights(FileRights::agent);
  const std::optional<std::string> content = try_read_file(agent.secrets_directory + "/" + name, max_secret_bytes + 1);
  if (!content) throw missing("there is no such file to read in " + agent.secrets_directory);
  if (content->size() > max_secret_bytes) throw missing("its file is past the limit of 64 KiB");
  if (content->find('\0') != std::string::npos)
    throw missing("its file holds a NUL, as UTF-16 does, and no variable can");
  const std::string_view text = without_bom(*content);
  return std::string(text.substr(0, text.find_last_not_of("\r\n") + 1));
}

Environment read_all(const Strings& names, const AgentContext& agent) {
  Environment variables;
  for (const std::string& name : names) variables[name] = value_of(name, agent);
  return variables;
}

Strings values_in(const Environment& variables) {
  Strings values;
  for (const auto& [name, value] : variables) values.push_back(value);
  return values;
}

// Long names and files have been shortened as they were read, which may have left the start of a secret at their end.
std::string without_cut_secret(std::string text, const Environment& secrets) {
  constexpr size_t shortest_cut_text = 300;
  const std::string_view kept = std::string_view(text).substr(0, text.size() - (text.ends_with("...") ? 3 : 0));
  for (const auto& [name, value] : secrets) {
    for (size_t size = std::min(value.size(), kept.size()); size >= 3 && text.size() >= shortest_cut_text; --size) {
      if (kept.ends_with(std::string_view(value).substr(0, size))) return text.replace(kept.size() - size, size, "***");
    }
  }
  return text;
}

}  // namespace

Secrets::Secrets(const Strings& names, const AgentContext& agent)
    : variables_(read_all(names, agent)), masker_(values_in(variables_)) {}

void Secrets::mask(Evidence& evidence) const {
  if (!masker_.has_secrets()) return;
  std::vector<std::string*> texts = {&evidence.stacks, &evidence.runtime_stacks, &evidence.output.tool_finding};
  const auto add_texts = [&](auto& cases) {
    for (auto& test : cases) texts.insert(texts.end(), {&test.suite, &test.name, &test.detail});
  };
  for (Strings* list : {&evidence.crash_files, &evidence.report_problems}) {
    for (std::string& text : *list) texts.push_back(&text);
  }
  for (ReportFile& file : evidence.reports) {
    texts.insert(texts.end(), {&file.name, &file.report.problem, &file.report.detail});
    add_texts(file.report.cases);
    if (file.report.subtests) add_texts(file.report.subtests->cases);
  }
  add_texts(evidence.cases.records);
  for (ListedCase& test : evidence.cases.listed) texts.push_back(&test.name);
  for (std::string& name : evidence.question.selected) texts.push_back(&name);
  texts.insert(texts.end(), {&evidence.question.name, &evidence.question.problem});
  for (std::string* text : texts) *text = without_cut_secret(masked(*text), variables_);
}

bool Secrets::appear_in_file(const std::string& path) const {
  if (!masker_.has_secrets()) return false;
  Masker search(values_in(variables_));
  search.add(path + "\n");
  const Fd file = open_file(path, O_RDONLY);
  for (std::string chunk = "."; !chunk.empty() && !search.has_masked();) search.add(chunk = read_up_to(file, 1 << 20));
  search.finish();
  return search.has_masked();
}

void Secrets::pass_on(std::string_view bytes, const OutputSink& sink) {
  masker_.has_secrets() ? sink(masker_.add(bytes)) : sink(bytes);
}

void Secrets::flush(const OutputSink& sink) {
  if (masker_.has_secrets()) sink(masker_.finish());
}

}  // namespace grinder
