#include "agent/test_runners/sections.hpp"

// It runs no tests itself, but it may refuse to start or crash under any runner.
namespace grinder::runners::jvm {
namespace {

const KnownRunner runner{{
    .name = "the JVM",
    .role = Runner::Role::outer_launcher,
    // Any other failure to start may be the very bug that is sought.
    .signs =
        {
            {Says::not_started,
             R"((?:Unrecognized|Improperly specified) VM option|Unrecognized option: -|Error: VM option ')",
             {1}},
            {Says::not_started,
             R"(Invalid [\w ]+: -X|(?:Missing|Unexpected) \+/- setting|Multiple garbage collectors selected)",
             {1}},
            {Says::not_started,
             R"(JVMJ9VM007E |JVMJ9GC0(?:19|27|28|32)E |<(?:JIT|AOT): unrecognized option|Dump option unrecognized)",
             {1}},
            {Says::not_started, R"(JVMJ9VM015W .*unable to parse command line)", {1}},
            {Says::not_started, R"(Error: (?:Could not find or load main class|Unable to access jarfile))", {1}},
            {Says::crashed, R"(# A fatal error has been detected by the Java Runtime)"
                            R"(|# There is insufficient memory for the Java Runtime)"},
            {Says::crashed, R"(Type=.* vmState=0x|VMState: 0x0005|.*\*\* ASSERTION FAILED \*\* at )"
                            R"(|JVMDUMP039I Processing dump event "(?:gpf|abort|traceassert))"},
        },
}};

}  // namespace
}  // namespace grinder::runners::jvm
