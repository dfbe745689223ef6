#include "coordinator/cli/invocation.hpp"

#include <CLI/CLI.hpp>

#include "coordinator/cli/grind_options.hpp"
#include "coordinator/cli/help.hpp"
#include "schema/base/error.hpp"
#include "schema/base/startup.hpp"
#include "schema/base/version.hpp"

namespace grinder {
namespace {

// The arguments that many commands have, as bits.
enum Takes : uint8_t {
  takes_none = 0,
  takes_json = 1,
  takes_id = 2,
  takes_optional_id = 4,
  takes_id_or_command = 8,  // A test's command may take the place of the number.
  takes_run = 16,
};

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", std::string("grinder ") + version());
    app_.require_subcommand(0, 1);
    set_help_format(app_);
    app_.footer(
        "Examples:\n"
        "  grinder hunt -- ./test                       why does it fail now and then?\n"
        "  grinder run -n 200 -- ./test                 how often does it fail here?\n"
        "  grinder verify 12                            did the fix work?\n"
        "\nWithout --server or GRINDER_SERVER, everything runs on this machine. See grinder COMMAND --help.\n"
        "Exit codes: 0 passed, 1 flaky or failed, 2 bad usage, 3 no verdict, 130 interrupted.");
    add_connection_options(app_);
    add_hunt_command();
    add_triage_command();
    add_starting_commands();
    add_searching_commands();
    add_reading_commands();
    add_build_commands();
    add_farm_commands();
    add_target_commands();
    add_token_commands();
    group_help(app_);
  }

  std::variant<Invocation, int> parse(Strings arguments) {
    const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
    const Strings test_command(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
    if (!arguments.empty() && arguments[0] == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    std::reverse(arguments.begin(), arguments.end());
    try {
      app_.parse(arguments);
    } catch (const CLI::ExtrasError&) {
      const std::string extra = app_.remaining(true).at(0);
      const bool is_command = !chosen().get_subcommands({}).empty() && !extra.starts_with('-');
      const std::string problem = (is_command ? "unknown command \"" : "unexpected argument \"") + extra + "\"";
      const bool starts = starting_.contains(&chosen());
      throw BadInput("", problem + (starts ? ". The test's own command goes after --" : ". See grinder --help"));
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : exit_bad_usage;
    }
    if (app_.get_subcommands().empty()) {
      std::fputs(app_.help().c_str(), stderr);
      return exit_bad_usage;
    }
    const CLI::App& command = chosen();
    result_.command = command.get_name();
    if (command.get_parent() != &app_) result_.command = command.get_parent()->get_name() + " " + result_.command;
    if (starting_.contains(&command)) {
      collect_changes(command, test_command);
    } else if (!test_command.empty()) {
      throw BadInput("", result_.command + " takes no command after --");
    }
    note_typed_options(command, test_command);
    return result_;
  }

 private:
  const CLI::App& chosen() const {
    const CLI::App* command = &app_;
    while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
    return *command;
  }

  void add_connection_options(CLI::App& command) {
    ConnectionOptions& connection = result_.connection;
    const std::string group = "Connection";
    command.add_option("--server", connection.server, "A coordinator (GRINDER_SERVER)")->type_name("URL")->group(group);
    command.add_option("--token-file", connection.token_file, "Holds its token (GRINDER_TOKEN)")
        ->type_name("FILE")
        ->group(group);
    command.add_option("--ca-file", connection.ca_file, "Who signed its certificate (GRINDER_CA_FILE)")
        ->type_name("FILE")
        ->group(group);
    command.add_flag("--local", connection.local, "Use this machine, whatever GRINDER_SERVER says")->group(group);
    command.add_option("--data", connection.data, "Local history (GRINDER_DATA, $XDG_DATA_HOME/grinder)")
        ->type_name("DIR")
        ->group(group);
  }

  CLI::Option* setting(CLI::App& command, const std::string& name, const std::string& value_name,
                       const std::string& help, const std::string& short_name = "") {
    const std::string names = (short_name.empty() ? "--" : short_name + ",--") + name;
    if (value_name.empty())
      return command.add_flag_callback(names, [this, name] { result_.settings[name] = "true"; }, help);
    return command.add_option(names, result_.settings[name], help)->type_name(value_name);
  }

  CLI::App& add_command(const std::string& name, unsigned takes, const std::string& help, const std::string& examples,
                        CLI::App* parent = nullptr) {
    CLI::App& command = *(parent != nullptr ? *parent : app_).add_subcommand(name, help);
    command.footer("Examples:\n" + examples);
    const bool takes_command = (takes & takes_id_or_command) != 0;
    const bool is_optional = takes_command || (takes & takes_optional_id) != 0;
    const auto number = [&](const char* title, int64_t& place) {
      const auto read = [this, title, takes_command, &place](const std::string& text) {
        place = to_integer(text).value_or(-1);
        if (place < 0)
          throw BadInput(title, "expected a number, got \"" + text + "\"" +
                                    (takes_command ? ". The test's own command goes after --" : ""));
        result_.has_grind = true;
      };
      return command.add_option_function<std::string>(title, read)->required(!is_optional)->type_name("");
    };
    if ((takes & takes_id) != 0) number("ID", result_.grind)->description("The grind's number");
    if (is_optional) number("ID", result_.grind)->description("A grind to take the command, agents and failure from");
    if ((takes & takes_run) != 0) number("RUN", result_.run)->description("The run's number");
    if ((takes & takes_json) != 0) command.add_flag("--json", result_.json, "Print one JSON document");
    return command;
  }

  // `hidden` are the fields that this command refuses, with a better message than "unexpected argument".
  void add_grind_options(CLI::App& command, const Strings& hidden) {
    starting_.insert(&command);
    if (command.get_parent() == &app_)
      command.add_flag("--detach", result_.detach, "Return as soon as the grind is accepted");
    for (const GrindOption& option : grind_options()) {
      const std::string names(option.names);
      CLI::Option* added =
          option.value_name.empty()
              ? command.add_flag(names)->disable_flag_override(option.kind != GrindOption::Kind::flag_or_value)
              : command.add_option(names)->type_name(std::string(option.value_name));
      const bool decides_its_stop = command.get_name() == "hunt" || command.get_name() == "triage";
      const bool is_common = is_common_option(command.get_name(), added->get_lnames().at(0));
      added
          ->description(std::string(option.help) + (is_common && option.is_per_variant() && command.get_name() == "run"
                                                        ? "; may follow --vs"
                                                        : ""))
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
      added->group(std::count(hidden.begin(), hidden.end(), split(option.field, '.')[0]) > 0 ? ""
                   : option.is_per_variant() ? "For the whole grind, or after --vs for one variant"
                                             : "For the whole grind");
      if (decides_its_stop && option.field.starts_with("stop.")) added->description("The budget (10m)")->group("");
      if (decides_its_stop && option.field == "runs") added->description("The most runs in all");
      grind_options_[added] = &option;
    }
    add_connection_options(command);
  }

  void add_hunt_command() {
    CLI::App& hunt =
        add_command("hunt", takes_id_or_command | takes_json, "Make a rare failure frequent, and name its cause",
                    "  grinder hunt -- ./test\n"
                    "  grinder hunt --good v1.4 --setup make -- ./test\n"
                    "  grinder hunt --for 1h --like build.log -- pytest\n"
                    "  grinder hunt 12 --case test_total\n"
                    "\n--chaos=A,B keeps it to those conditions.");
    setting(hunt, "good", "REF", "Also find the commit: this one does not fail");
    setting(hunt, "items", "FILE", "Also narrow these lines, which each run gets in the file {{items}}");
    setting(hunt, "like", "FILE", "Hunt only the failure in this log or report");
    setting(hunt, "variant", "NAME", "With ID: the variant that failed");
    setting(hunt, "group", "SIG", "With ID: the group of failures to hunt (the largest)");
    hunt.add_option("--spec", result_.spec_file, "Start from a JSON spec; - is stdin")->type_name("FILE");
    add_grind_options(hunt, {"spread", "variants", "same_build", "pause_at", "preceded_by", "shuffle", "items"});
  }

  void add_starting_commands() {
    CLI::App& run = add_command("run", takes_json, "Run a test many times, and say how often it fails",
                                "  grinder run -n 200 -- ./test\n"
                                "  grinder run --until-failures 1 --timeout 30s -- ./test --seed={{seed}}\n"
                                "  grinder run -n 100 --vs small-heap --env HEAP=64m -- ./test\n"
                                "  grinder run -n 20 --vs memcheck --tool memcheck -- ./test\n"
                                "  grinder run -n 20 --ladder hotspot -- java Test\n"
                                "  grinder run --on s390x --each -n 30 --git URL --setup make -- ./test");
    run.add_option("--spec", result_.spec_file, "Start from a JSON spec; - is stdin")->type_name("FILE");
    setting(run, "from-report", "FILE", "With --target: a grind for each case that failed in this JUnit or TAP report");
    setting(run, "max-cases", "N", "The most grinds that --from-report starts (10)");
    setting(run, "case-parameter", "KEY", "The parameter that takes the case (the target's choice, or CASE)");
    add_grind_options(run, {"same_build"});

    CLI::App& rerun =
        add_command("rerun", takes_id | takes_json, "Run a grind again, placement included, with any changes",
                    "  grinder rerun 12\n"
                    "  grinder rerun 12 --where-failed -n 500 --vs fixed --ref my-fix\n"
                    "  grinder rerun 12 --run 17 -n 10      is it that run's seed?\n"
                    "  grinder rerun 12 --unset on --unset env.DEBUG");
    setting(rerun, "where-failed", "", "Only on the agents where it failed");
    setting(rerun, "run", "N", "Give every run the seed of run N, on that run's agent");
    setting(rerun, "fresh-setup", "", "Set up again, even where an agent has kept the earlier set-up");
    rerun.add_option("--unset", unset_, "Clear a field: on, env.NAME, variants.NAME")
        ->type_name("FIELD")
        ->allow_extra_args(false);
    add_grind_options(rerun, {"target"});
  }

  void add_searching_commands() {
    CLI::App& verify =
        add_command("verify", takes_id | takes_json, "Is it fixed? As many runs as that takes, where it failed",
                    "  grinder verify 12 --ref my-fix\n  grinder verify 12 --group 3fa9 -- ./test --safe-mode");
    setting(verify, "below", "RATE", "Go on until the rate is shown to be below this, such as 1% or 0.001");
    setting(verify, "no-control", "", "Do not run the old build beside the new one");
    CLI::App& bisect = add_command(
        "bisect", takes_id_or_command | takes_json, "Find the commit, number or build where a flaky failure begins",
        "  grinder bisect 12 --good v1.2\n"
        "  grinder bisect 12 --find fix --good main\n"
        "  grinder bisect --good v1.2 --bad main --setup make -- ./test\n"
        "  grinder bisect --range 0..200 --jit='-Xjit:lastOptIndex={{value}}' -- java Test\n"
        "  grinder bisect --values dates.txt --download 'jdk=https://host/{{value}}.tgz' -- jdk/bin/java Test");
    setting(bisect, "good", "REF", "A commit that does not fail");
    setting(bisect, "bad", "REF", "One that does (with ID, that grind's commit)");
    setting(bisect, "find", "WHAT", "fix: the older end fails; find the first candidate that does not");
    setting(bisect, "range", "A..B", "Whole numbers; B fails");
    setting(bisect, "values", "FILE", "One candidate a line; the last fails");
    CLI::App& narrow = add_command("narrow", takes_id_or_command | takes_json,
                                   "Find the earlier test cases, or the lines of a file, that a failure needs",
                                   "  grinder narrow 12 --case test_total\n"
                                   "  grinder narrow 12 --items flags.txt --jit=@{{items}}\n"
                                   "  grinder narrow --items flags.txt -- java @{{items}} Test");
    setting(narrow, "items", "FILE", "The lines; each run gets some of them, in the file {{items}}");
    setting(narrow, "run", "N",
            "With --case: take the order of this run (the failing one with fewest cases before it)");
    setting(narrow, "find", "WHAT", "With --case: pass finds the cases that it needs in order to pass");
    for (CLI::App* command : {&verify, &bisect, &narrow}) {
      setting(*command, "variant", "NAME", "The variant of grind ID that failed (default)");
      if (command != &verify) setting(*command, "fresh-setup", "", "Reuse no set-up of grind ID");
      command->add_option("--unset", unset_, "Clear a field of grind ID")->type_name("FIELD")->allow_extra_args(false);
      setting(*command, "group", "SIG", "Hold to this group of failures; the start of its signature will do");
      add_grind_options(*command, command == &verify ? Strings{"spread", "variants", "stop", "target"}
                                                     : Strings{"spread", "variants", "same_build"});
    }
  }

  void add_run_filters(CLI::App& command) {
    setting(command, "outcome", "LIST", "Only these outcomes, separated by commas");
    setting(command, "agent", "NAME", "Only this agent's");
    setting(command, "label", "LABEL", "Only those of agents with this label");
    setting(command, "signature", "SIG", "Only this group's");
  }

  void add_reading_commands() {
    CLI::App& history =
        add_command("history", takes_json, "Show where a test fails and since when, over all its grinds",
                    "  grinder history ./test\n  grinder history nightly --case Queue.Drains\n"
                    "  grinder history --project shop --case Queue.Drains\n"
                    "  grinder history nightly --runs --label s390x --outcome fail,crash,timeout");
    history.add_option("NAME", result_.name, "As given to --name, or else the command");
    setting(history, "project", "NAME", "In place of NAME, with --case: over the CI builds of this project");
    setting(history, "case", "CASE", "One test case of its reports");
    setting(history, "runs", "", "List its runs instead, newest grind first. The options below choose among them");
    add_run_filters(history);
    setting(history, "day", "DATE", "Only those of this day in UTC, such as 2026-01-31");
    setting(history, "cursor", "PLACE", "Go on after an earlier page");
    add_connection_options(history);
    CLI::App& cases =
        add_command("cases", takes_id | takes_json, "List a grind's test cases: flaky, broken, passed and skipped",
                    "  grinder cases 12 --class flaky\n  grinder cases 12 --run 3");
    setting(cases, "class", "CLASS", "Only flaky, broken, passed or skipped ones");
    setting(cases, "search", "TEXT", "Only those with this in their name");
    setting(cases, "variant", "NAME", "As they fared in this variant (each in its worst)");
    setting(cases, "run", "N", "Those of one run, in the order in which they ran");
    setting(cases, "limit", "N", "How many, up to 10,000 (all)");
    setting(cases, "cursor", "N", "How many to pass over");
    CLI::App& list = add_command("list", takes_json, "List grinds, newest first", "  grinder list --state running");
    setting(list, "limit", "N", "How many, up to 200 (20)");
    setting(list, "state", "STATE", "queued, running, done or cancelled");
    setting(list, "verdict", "VERDICT", "passed, flaky, failed or no_verdict");
    setting(list, "target", "NAME", "Only this target's");
    setting(list, "hunts", "", "List the hunts instead");
    setting(list, "steps", "", "List the grinds that hunts ran, in place of the hunts");
    setting(list, "cursor", "ID", "Only those before this one");
    CLI::App& show =
        add_command("show", takes_id | takes_json, "Show a grind's answer, rates and failures, or a hunt's story",
                    "  grinder show 12\n  grinder show 12 --markdown\n  grinder show 12 --spec > spec.json");
    setting(show, "case", "NAME", "Judge its runs by this test case alone");
    setting(show, "full", "", "Print every conclusion and table, however long that is");
    setting(show, "markdown", "", "Print a report to paste into a bug");
    setting(show, "spec", "", "Print its spec, for run --spec");
    CLI::App& wait = add_command("wait", takes_id | takes_json,
                                 "Wait for a grind or hunt to end, and exit as run would", "  grinder wait 12");
    CLI::App& cancel = add_command("cancel", takes_id | takes_json,
                                   "Kill the runs of a grind or hunt, and start no more", "  grinder cancel 12");
    CLI::App& runs = add_command("runs", takes_id | takes_json, "List a grind's runs",
                                 "  grinder runs 12 --outcome fail,crash,timeout\n  grinder runs 12 --format csv");
    setting(runs, "format", "FORMAT", "table, jsonl, csv or junit (table)");
    add_run_filters(runs);
    setting(runs, "case", "CASE", "Only those in which this test case failed");
    setting(runs, "variant", "NAME", "Only this variant's");
    CLI::App& log =
        add_command("log", takes_id | takes_run, "Print a run's output, byte for byte", "  grinder log 12 17");
    setting(log, "setup", "", "Print the set-up log of that run's agent instead");
    CLI::App& fetch = add_command("fetch", takes_id | takes_run | takes_json, "Get the files kept from a failing run",
                                  "  grinder fetch 12 17 -o crash");
    setting(fetch, "output", "DIR", "Where to put them (grind-ID-run-RUN)", "-o");
    CLI::App& replay = add_command("replay", takes_id | takes_run, "Run one run again in this terminal",
                                   "  grinder replay 12 17\n  grinder replay 12 17 --shell");
    setting(replay, "shell", "", "Open a shell in its directory and environment instead");

    for (CLI::App* command : {&list, &show, &wait, &cancel, &runs, &log, &fetch, &replay})
      add_connection_options(*command);
  }

  // They default to the CI system's variables, and then to git.
  void add_build_options(CLI::App& command) {
    command.add_option("REPORT", result_.reports, "JUnit XML or TAP: files, directories, or - for stdin")
        ->required()
        ->type_name("");
    setting(command, "project", "NAME", "Whose build it is (the token's project, or the repository)");
    setting(command, "commit", "HASH", "The commit that was tested");
    setting(command, "branch", "NAME", "Its branch");
    setting(command, "change", "ID", "The pull request, if it is one");
    setting(command, "build", "ID", "What the CI system calls the build");
    setting(command, "shard", "NAME", "The part of the build that this job ran; shards add up");
    setting(command, "attempt", "N", "2 for a job's first retry");
    setting(command, "url", "URL", "The build's page in the CI system");
    setting(command, "machine", "NAME", "Where the tests ran");
    command.add_option("--label", result_.labels, "Of that machine, in place of the CI system's; may be repeated")
        ->type_name("LABEL")
        ->allow_extra_args(false);
    setting(command, "main-branch", "NAME", "The branch that says what is normal (main or master)");
  }

  void add_triage_command() {
    CLI::App& triage = add_command("triage", takes_json, "Is a red CI build a flake, or did the change break it?",
                                   "  grinder triage reports --base main -- pytest\n"
                                   "  grinder triage reports --base main --target unit --markdown\n"
                                   "\nExit codes: 0 all excused, 1 a failure is new, 3 unknown.");
    add_build_options(triage);
    setting(triage, "base", "REF", "What the change starts from (the pull request's target branch)");
    setting(triage, "exit-code", "N", "That of the tests, so that a failure outside any case is not excused");
    setting(triage, "markdown", "", "Print a comment for the pull request");
    add_grind_options(triage, {"runs", "spread", "queue", "variants", "same_build", "case", "alone", "preceded_by",
                               "shuffle", "chaos", "pause_at", "items"});
  }

  void add_build_commands() {
    CLI::App& record =
        add_command("record", takes_json, "Store a CI build's results; options default to the CI system's variables",
                    "  grinder record target/surefire-reports\n"
                    "  grinder record --project shop --branch main --label s390x results.tap");
    add_build_options(record);
    setting(record, "partial", "", "Store what there is of broken or missing reports, and mark the build incomplete");
    CLI::App& builds =
        add_command("builds", takes_optional_id | takes_json, "List CI builds, newest first, or show one",
                    "  grinder builds --project shop --red\n  grinder builds 31\n  grinder builds --cases");
    builds.get_option("ID")->description("A build's number");
    setting(builds, "project", "NAME", "Only this project's");
    setting(builds, "branch", "NAME", "Only this branch's");
    setting(builds, "change", "ID", "Only this pull request's");
    setting(builds, "commit", "HASH", "Only this commit's; its start will do");
    setting(builds, "red", "", "Only those that failed or are incomplete");
    setting(builds, "limit", "N", "How many, up to 200 (20); of cases, up to 100 (10)");
    setting(builds, "cursor", "ID", "Only those before this one");
    setting(builds, "cases", "", "Rank test cases by the builds that they turned red instead");
    setting(builds, "days", "N", "With --cases: how far back (14)");
    for (CLI::App* command : {&record, &builds}) add_connection_options(*command);
  }

  CLI::App& add_action(CLI::App& parent, const std::string& name, const std::string& help, const std::string& example,
                       bool is_named = true) {
    CLI::App& action = add_command(name, takes_json, help, "  grinder " + parent.get_name() + " " + example, &parent);
    if (is_named) action.add_option("NAME", result_.name)->required();
    return action;
  }

  void add_farm_commands() {
    CLI::App& agents = add_command("agents", takes_json, "List the agents and their labels; drain or resume one",
                                   "  grinder agents --on s390x\n  grinder agents drain ub18-390-1 --wait");
    setting(agents, "on", "EXPR", "Only those that match");
    CLI::App& drain =
        add_action(agents, "drain", "Let an agent finish its runs, and give it no more", "drain ub18-390-1 --wait");
    setting(drain, "wait", "", "Return once its runs have ended");
    CLI::App& resume = add_action(agents, "resume", "Give it runs again, also if it is benched", "resume ub18-390-1");
    CLI::App& backup =
        add_command("backup", takes_json, "Copy the database, logs and files into one new file, while serving",
                    "  grinder backup grinder.backup");
    for (CLI::App* command : {&agents, &drain, &resume, &backup}) add_connection_options(*command);

    CLI::App& restore = add_command("restore", takes_none, "Make a new data directory from a backup",
                                    "  grinder restore grinder.backup --data /var/lib/grinder");
    for (CLI::App* command : {&backup, &restore}) command->add_option("FILE", result_.name)->required();
    CLI::App& serve = add_command("serve", takes_none, "Run a coordinator, with its REST API and dashboard",
                                  "  grinder serve --data /var/lib/grinder");
    for (CLI::App* command : {&serve, &restore})
      command->add_option("--data", result_.connection.data, "Its data ($XDG_DATA_HOME/grinder)")->type_name("DIR");
    setting(serve, "listen", "HOST:PORT", "Where to listen; port 0 picks a free one (127.0.0.1:7420)");
    setting(serve, "config", "FILE", "A TOML file of settings");
    setting(serve, "tls-cert", "FILE", "Serve https, with this certificate chain in PEM");
    setting(serve, "tls-key", "FILE", "Its private key");
    setting(serve, "allow-plain-http", "", "Listen beyond loopback without TLS");
    serve.add_option("--host", result_.hosts, "A name that clients reach it by without TLS; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    setting(serve, "anonymous-read", "", "Let anyone read results without a token");
    setting(serve, "temporary", "", "")->group("");
  }

  void add_target_commands() {
    CLI::App& target = add_command("target", takes_json, "List, show, save and delete saved targets",
                                   "  grinder target put nightly -n 50 -p SUITE=all --git URL -- ./test "
                                   "--suite={{SUITE}}\n  grinder run --target nightly -p SUITE=net");
    CLI::App& put = add_action(target, "put",
                               "Save a target: from the options of run, where -p declares a parameter, or from a file",
                               "put Grinder --file Grinder.json");
    put.alias("save");
    setting(put, "file", "FILE", "The whole target as JSON; - is stdin");
    put.add_option("--spec", result_.spec_file, "Its spec as JSON; - is stdin")->type_name("FILE");
    setting(put, "description", "TEXT", "What it is for");
    setting(put, "gate", "", "Report failures to Jenkins as FAILURE, not UNSTABLE");
    setting(put, "case-parameter", "KEY", "The parameter that run --from-report and triage put a case in");
    put.add_option("--triage-ref", result_.triage_refs, "Trigger tokens may triage its commits, as in refs/pull/*/head")
        ->type_name("REF")
        ->allow_extra_args(false);
    add_grind_options(put, {"target", "same_build"});
    CLI::App& list = add_action(target, "list", "List the targets", "list", false);
    CLI::App& show = add_action(target, "show", "Print a target as JSON", "show nightly");
    CLI::App& remove = add_action(target, "delete", "Delete a target; its grinds stay", "delete nightly");
    for (CLI::App* command : {&put, &remove})
      setting(*command, "revision", "REV", "Refuse if the target has changed since show printed this revision");
    for (CLI::App* command : {&target, &list, &show, &remove}) add_connection_options(*command);
  }

  void add_token_commands() {
    CLI::App& token =
        add_command("token", takes_json, "List, create and revoke tokens",
                    "  grinder token create jenkins --role trigger > jenkins.token\n  grinder token revoke jenkins");
    CLI::App& create = add_action(token, "create", "Make a token and print it, this once",
                                  "create ub18-390-1 --role agent --agent ub18-390-1");
    setting(create, "role", "ROLE", "viewer, trigger, user, admin, agent or recorder")->required();
    setting(create, "project", "NAME", "The one project whose CI builds it may record");
    setting(create, "main-branch", "", "It may record that project's main branch too");
    setting(create, "agent", "NAME", "The one agent name that it may join as");
    setting(create, "expires", "TIME", "How long it works, such as 90d (for ever)");
    for (CLI::App* command :
         {&token, &create, &add_action(token, "list", "List the tokens", "list", false),
          &add_action(token, "revoke", "End a token, with its sessions and connections", "revoke jenkins")}) {
      add_connection_options(*command);
    }
  }

  void collect_changes(const CLI::App& command, const Strings& test_command) {
    std::vector<GivenOption> given;
    std::map<const CLI::Option*, size_t> uses;
    for (const CLI::Option* option : command.parse_order()) {
      if (grind_options_.contains(option))
        given.push_back({grind_options_.at(option), option->results().at(uses[option]++)});
    }
    Json& changes = result_.changes = fields_from(given);
    if (!test_command.empty()) changes.set("command", test_command);
    if (result_.has("fresh-setup") && result_.grind > 0) unset_.emplace_back("setup_family");
    if (!unset_.empty()) changes.set("unset", unset_);
    if (result_.has("where-failed")) changes.set("where_failed", true);
    const std::string run = result_.setting("run");
    if (!run.empty()) changes.set("run", to_integer(run) ? Json(to_integer(run)) : Json(run));
  }

  void note_typed_options(const CLI::App& command, const Strings& test_command) {
    for (const CLI::Option* option : command.parse_order()) {
      if (grind_options_.contains(option)) {
        result_.typed.add(*grind_options_.at(option));
      } else if (!option->get_lnames().empty()) {
        result_.typed.add_setting(option->get_lnames()[0]);
      }
    }
    if (!result_.name.empty()) result_.typed.add_argument("name", "NAME");
    if (!test_command.empty()) result_.typed.add_argument("command", "the test's command");
  }

  CLI::App app_{"Runs a flaky test many times, on many machines, and says how often it fails where.", "grinder"};
  Invocation result_;
  Strings unset_;
  std::set<const CLI::App*> starting_;
  std::map<const CLI::Option*, const GrindOption*> grind_options_;
};

}  // namespace

std::variant<Invocation, int> parse_invocation(Strings arguments) {
  return Parser().parse(std::move(arguments));
}

}  // namespace grinder
