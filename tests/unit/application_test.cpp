// Starts grinds and reads what they show as the coordinator's own code would: with the real state thread and store, and
// no HTTP.
#include <gmock/gmock.h>

#include <future>

#include "coordinator/application/event_cursor.hpp"
#include "coordinator/application/grinds.hpp"
#include "coordinator/store/sqlite_storage.hpp"
#include "coordinator/wording/sentences.hpp"
#include "schema/base/bytes.hpp"
#include "tests/unit/support.hpp"

namespace grinder {
namespace {

// Agents that report each run at once. A run fails if its agent has the label "bad" and FIXED is not set.
class InstantAgents final : public AgentTransport {
 public:
  void join(StateThread& state, const Machine& machine) {
    state.call([&](Service& service) {
      state_ = &state;
      machines_.push_back(machine);
      service.on_message(machines_.size() - 1, Hello{machine, 1, "session"});
    });
  }

  void send(ConnectionId connection, std::string message) override {
    const CoordinatorMessage parsed = parse_coordinator_message(message);
    const auto* assign = std::get_if<Assign>(&parsed);
    if (assign == nullptr) return;
    if (!assign->spec.is_null()) specs_[assign->grind_id] = parse_spec(assign->spec);
    Reports reports;
    for (const AssignedRun& run : assign->runs) {
      const bool fails = machines_[connection].answers_to("bad") &&
                         !specs_.at(assign->grind_id).variants[run.variant].env.contains("FIXED");
      RunResult result = result_of(fails ? Outcome::fail : Outcome::pass, "");
      result.judgement.signature = fails ? "bug" : "";
      reports.items.push_back({{assign->budget.grind, run.run, run.serial}, result});
    }
    state_->post([connection, reports](Service& service) { service.on_message(connection, reports); });
  }

  void close(ConnectionId connection) override { ADD_FAILURE() << "connection " << connection << " was closed"; }

 private:
  StateThread* state_ = nullptr;
  std::vector<Machine> machines_;
  std::map<GrindId, Spec> specs_;
};

class Application : public testing::Test {
 protected:
  Application() {
    agents.join(state, {"good-1", {"good"}});
    agents.join(state, {"bad-1", {"bad"}});
    agents.join(state, {"bad-2", {"bad"}});
  }

  static Draft first(const std::string& fields) {
    return {.request = Json::parse(fields).set("command", Strings{"test"})};
  }

  Conclusions finish(GrindId id) {
    const auto ended = std::make_shared<std::promise<void>>();
    state.post([id, ended](Service& service) { service.await_end(id, 600, [ended] { ended->set_value(); }); });
    ended->get_future().wait();
    return grinds.conclusions(grinds.facts(id));
  }

  const Requester hunt{"hunt", Role::user};
  TemporaryDirectory data;
  SystemClock clock;
  SqliteStorage storage{data.path()};
  ReaderPool readers{data.path()};
  BlobStore blobs{data.path()};
  Pinner pinner{data.path(), blobs, {}};
  InstantAgents agents;
  Service service{storage, agents, clock, 30};
  StateThread state{service};
  CatalogWriter catalog{state, storage.catalog()};
  Grinds grinds{state, readers, pinner, {}};
};

TEST_F(Application, AGrindsNextStepStartsTheGrindThatSettlesIt) {
  const GrindId id = grinds.start(first(R"({"runs": 10, "spread": "each", "on": "good-1 || bad-1"})"), hunt);
  const Conclusions found = finish(id);
  EXPECT_EQ(found.verdict, Verdict::flaky);
  const SuspectConclusion& suspects = found.suspects_by_variant.at(0);
  ASSERT_EQ(suspects.finding, Suspects::Finding::named);
  EXPECT_THAT(suspects.leaders[0].explanations, testing::UnorderedElementsAre("bad", "bad-1"));
  ASSERT_TRUE(suspects.step);
  EXPECT_EQ(command_for(*suspects.step), "grinder rerun 1 --on bad-2 --same-build");

  const GrindId rerun = grinds.start({Draft::Kind::rerun, suspects.step->grind, request_for(*suspects.step)}, hunt);
  const Conclusions settled = finish(rerun);
  EXPECT_EQ(settled.verdict, Verdict::failed);
  ASSERT_TRUE(settled.investigation && settled.investigation->suspects);
  EXPECT_EQ(settled.investigation->suspects->leaders.at(0).explanations, Strings{"bad"});
  EXPECT_EQ(grinds.facts(rerun).started_by, "hunt");
}

TEST_F(Application, ComparesVariantsAndVerifiesAFix) {
  const GrindId id =
      grinds.start(first(R"({"runs": 10, "on": "bad-1", "variants": [{"name": "b", "env": {"FIXED": "1"}}]})"), hunt);
  const Comparison comparison = finish(id).comparisons.at(0);
  EXPECT_EQ(comparison.finding, PairVerdict::lower);
  EXPECT_EQ(comparison.on_failing_agents.baseline.failures, 10);

  const SearchConclusion unchanged = *finish(grinds.start({Draft::Kind::verify, id}, hunt)).search;
  EXPECT_EQ(unchanged.finding, SearchFinding::still_fails);
  EXPECT_EQ(std::get<ReplayStep>(*unchanged.step).run, 1);
  const Draft fix{Draft::Kind::verify, id, Json::parse(R"({"env": {"FIXED": "1"}})")};
  const SearchConclusion fixed = *finish(grinds.start(fix, hunt)).search;
  EXPECT_EQ(fixed.finding, SearchFinding::fixed);
  EXPECT_EQ(std::get<VerifyResult>(fixed.result).clean_runs, 7);
  EXPECT_EQ(std::get<VerifyResult>(fixed.result).replayed_seeds, 10);
}

TEST_F(Application, AKeyStartsOneGrindAndIsHashedAsEarlierReleasesDid) {
  const Draft draft = first(R"({"runs": 1})");
  const GrindId id = grinds.start(draft, hunt, {"key"});
  EXPECT_EQ(grinds.start(draft, hunt, {"key"}), id);
  EXPECT_THROW(grinds.start(first(R"({"runs": 2})"), hunt, {"key"}), Conflict);
  EXPECT_NE(grinds.start({Draft::Kind::rerun, id}, hunt, {"other"}), id);
  state.call([&](Service&) {
    EXPECT_EQ(storage.find_submission("key")->request_hash,
              sha256_hex(R"(api/v1/grinds{"runs":1,"command":["test"]})"));
    EXPECT_EQ(storage.find_submission("other")->request_hash, sha256_hex("api/v1/grinds/1/rerun{}"));
  });
}

TEST_F(Application, RefusesWhatItsRequesterMayNotDoAndAPreviewStartsNothing) {
  const Draft draft = first(R"({"runs": 1, "on": "bad"})");
  for (const Role role : {Role::viewer, Role::trigger, Role::agent})
    EXPECT_THROW(grinds.start(draft, {"someone", role}), Forbidden);
  EXPECT_THROW(grinds.start({Draft::Kind::rerun, 7}, hunt), NotFound);
  EXPECT_THROW(grinds.start(first(R"({"on": "absent"})"), hunt), Unplaceable);
  EXPECT_EQ(grinds.preview(draft, hunt).agents.size(), 2);
  EXPECT_EQ(grinds.start(draft, hunt), 1);
  EXPECT_THROW(grinds.cancel(1, {"jenkins", Role::trigger}), Forbidden);
}

TEST_F(Application, EachConsumerGetsEveryEventUntilItHasMarkedIt) {
  int wakings = 0;
  state.call([&](Service& own) { own.listen_for_events([&] { ++wakings; }); });
  finish(grinds.start(first(R"({"runs": 1, "on": "good"})"), hunt));
  finish(grinds.start(first(R"({"runs": 1, "on": "bad"})"), hunt));
  EXPECT_EQ(wakings, 2);

  EventCursor cursor("one", readers, catalog);
  const std::vector<GrindEvent> events = cursor.unread(10);
  using testing::_;
  ASSERT_THAT(events, testing::ElementsAre(testing::FieldsAre(1, GrindEvent::Kind::ended, 1, Verdict::passed, _),
                                           testing::FieldsAre(2, GrindEvent::Kind::ended, 2, Verdict::failed, _)));
  EXPECT_EQ(cursor.unread(1).at(0).id, 1);
  cursor.mark_read(events[0]);
  EXPECT_EQ(EventCursor("one", readers, catalog).unread(10).at(0).id, 2);
  EXPECT_EQ(EventCursor("other", readers, catalog).unread(10).size(), 2);
}

TEST(NextStep, AnAgentsNameStaysOneWordOfTheCommand) {
  const RerunStep step{.grind = 3, .on = quote_label("a b;c"), .until_failures = 10, .runs = 50};
  EXPECT_EQ(command_for(step), R"(grinder rerun 3 --on '"a b;c"' --until-failures 10 -n 50)");
  EXPECT_EQ(request_for(step), Json::parse(R"({"on": "\"a b;c\"", "stop": {"failures": 10}, "runs": 50})"));
}

}  // namespace
}  // namespace grinder
