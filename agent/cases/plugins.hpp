#pragma once

#include <map>
#include <string>
#include <string_view>

#include "agent/cases/driver.hpp"

// The plug-ins for pytest, jest, vitest and mocha. They come in through the environment, which each puts back as it was
// before any test runs. They read the request from plan.json, and append an event to a journal for each start and end.
namespace grinder {

inline constexpr std::string_view journal_name = "journal";

// A command, with the files that it needs in the request's directory.
struct SteeredCommand {
  Strings words;
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> files;
};

// These take the text of a command's makefiles and scripts.
bool mentions_pytest(std::string_view scripts);
// As in "PYTHONPATH ?= src". Setting that variable for a plug-in would take its default away.
bool gives_default_to(std::string_view variable, std::string_view scripts);

void add_pytest_plugin(const CaseRequest& request, const RunnerCalls& found, SteeredCommand& command);
void add_node_plugins(const CaseRequest& request, SteeredCommand& command);

void read_journal(std::string_view journal, ObservedCases& cases);

}  // namespace grinder
