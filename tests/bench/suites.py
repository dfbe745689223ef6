"""A suite of 50,000 test cases, run 200 times."""

from measuring import finish, interleaved, new_farm, show, simulated_agents, timed
from recording import grind_time

CASES = 50_000
# One case in a thousand is flaky. The report is made once, so that the runs cost little beside their results.
SETUP = f"{{ echo 1..{CASES}; seq -f 'ok - shop.tests.test_%g' {CASES}; }} > all.tap"
SCRIPT = 'sed "$((GRINDER_SEED % 50 * 1000 + 2))s/^/not /" all.tap > "$GRINDER_OUT/suite.tap"; exit 1'


def large_suite(rounds):
    with new_farm() as farm:
        farm.serve()
        farm.agent("real", "real")
        suite = {"on": "real", "setup": SETUP, "runs": 200}
        grind = finish(farm, farm.submit(["sh", "-c", SCRIPT], **suite))
        assert sum(grind["case_counts"].values()) == CASES and grind["total"]["runs"] == 200
        path = f"/grinds/{grind['id']}"
        for page, paths in {
            "The cases of 200 runs of 50,000 cases": ["/cases"],
            "A search among them": ["/cases?q=4999"],
            "Their grind's page": ["", "/cases"],
        }.items():
            times = interleaved(
                rounds, own=lambda paths=paths: 1000 * sum(timed(farm.api, "GET", path + end) for end in paths)
            )
            show(f"{page}, in ms", times["own"], most=200)

        simulated_agents(farm, 10)

        def beside_the_suite():
            running = farm.submit(["sh", "-c", SCRIPT], **suite)
            seconds = grind_time(farm, on="!real")
            farm.api("POST", f"/grinds/{running['id']}/cancel")
            return seconds

        times = interleaved(rounds, busy=beside_the_suite, alone=lambda: grind_time(farm, on="!real"))
        show("300,000 simulated runs beside that suite", times["busy"], "alone", times["alone"], " s")
