#include "coordinator/cli/typed_options.hpp"

#include <gtest/gtest.h>

#include "coordinator/cli/invocation.hpp"

namespace grinder {
namespace {

std::string said_of(const std::string& field, const Strings& command_line) {
  const Invocation invocation = std::get<Invocation>(parse_invocation(command_line));
  return invocation.typed.reworded(BadInput(field, "no")).what();
}

TEST(TypedOptions, TakeThePlaceOfTheirFields) {
  EXPECT_EQ(said_of("same_build", {"run", "--same-build"}), "--same-build: no");
  EXPECT_EQ(said_of("command", {"run", "--", "./test"}), "the test's command: no");
  EXPECT_EQ(said_of("stop", {"verify", "1", "--until-failures", "2"}), "--until-failures: no");
  EXPECT_EQ(said_of("stop.decided", {"run", "--for", "1h", "--until-decided"}), "--until-decided: no");
  EXPECT_EQ(said_of("downloads.jdk", {"run", "--download", "jdk=/a.tgz"}), "--download jdk: no");
  EXPECT_EQ(said_of("variants[0].git", {"run", "--vs", "new", "--git", "/app"}), "--git: no");
  EXPECT_EQ(said_of("variants[1].name", {"run", "--name", "x", "--vs", "a", "--vs", "a"}), "--vs: no");
  EXPECT_EQ(said_of("search.values[3]", {"bisect", "--values", "dates"}), "--values: no");
  EXPECT_EQ(said_of("main_branch", {"triage", "reports", "--main-branch", "x"}), "--main-branch: no");
  EXPECT_EQ(said_of("name", {"target", "put", "a b", "--name", "x"}), "NAME: no");
}

TEST(TypedOptions, LeaveOtherFieldsAlone) {
  EXPECT_EQ(said_of("variants[0].git", {"run", "--spec", "spec.json"}), "variants[0].git: no");
  EXPECT_EQ(said_of("ITERATIONS", {"run", "-p", "ITERATIONS=x"}), "ITERATIONS: no");
  EXPECT_EQ(said_of("run.json", {"rerun", "1", "--run", "2"}), "run.json: no");
  EXPECT_EQ(said_of("", {"list"}), "no");
}

}  // namespace
}  // namespace grinder
