"""Measures each line beside what it is compared with, interleaved, and prints medians and ratios as a table."""

import argparse

import provoking
import recording
import running
import scaling
import suites
import viewing

LINES = {
    line.__name__: line
    for line in [
        running.peers,
        running.latency,
        running.start_up,
        running.kept_setup,
        scaling.durable,
        scaling.busy_fleet,
        scaling.many_runs,
        scaling.submitting,
        scaling.many_grinds,
        scaling.reading,
        viewing.first_view,
        viewing.many_groups,
        suites.large_suite,
        recording.ci_builds,
        running.idle_agent,
        running.loud_test,
        provoking.first_failure,
    ]
}


def main():
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("lines", nargs="*", metavar="LINE", help=f"only these, of: {', '.join(LINES)}")
    parser.add_argument("--rounds", type=int, default=3, help="how often each side is measured (3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.lines) - set(LINES):
        parser.error(f"there is no line {', '.join(unknown)}")
    print("| Work | grinder | Beside | Ratio | Goal |\n|---|--:|--:|--:|---|")
    for name in arguments.lines or LINES:
        LINES[name](arguments.rounds)


if __name__ == "__main__":
    main()
