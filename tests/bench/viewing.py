"""What it costs to store and show many groups of failures."""

from concurrent.futures import ThreadPoolExecutor

from measuring import finish, interleaved, new_farm, show, timed

# Every other run fails, each in a way of its own. Digits would be masked, so the number is spelt in letters.
FAILS_IN_ITS_OWN_WAY = """[ $((GRINDER_RUN % 2)) = 1 ] && exit 0
    echo "FATAL: $(echo $GRINDER_RUN | tr 0-9 g-p) is broken" | tee "$GRINDER_OUT/note"; exit 1"""
A_MEGABYTE = "seq -f 'worker 1 finished step %.0f of the night' 25000\n"


def grind_with(farm, groups, script):
    return finish(farm, farm.submit(["sh", "-c", script], runs=2 * groups))["id"]


def first_view(rounds):
    with new_farm() as farm:
        farm.serve()
        farm.agent("a", slots=2)
        number = grind_with(farm, 40, A_MEGABYTE + FAILS_IN_ITS_OWN_WAY)

        def view(_):
            groups = farm.api("GET", f"/grinds/{number}")["groups"]
            assert len(groups) == 40 and all(group["lines"] for group in groups)

        def view_afresh(viewers):
            farm.server.terminate()
            farm.server.wait()
            farm.serve()
            with ThreadPoolExecutor(viewers) as pool:
                return 1000 * timed(lambda: list(pool.map(view, range(viewers))))

        times = interleaved(rounds, four=lambda: view_afresh(4), one=lambda: view_afresh(1))
    show("Four first views of 40 groups with 1 MB logs", times["four"], "one", times["one"], " ms", most=1.5)


def many_groups(rounds):
    def seconds_for(groups):
        with new_farm() as farm:
            farm.serve()
            farm.agent("a", slots=2)
            return timed(grind_with, farm, groups, FAILS_IN_ITS_OWN_WAY)

    times = interleaved(rounds, many=lambda: seconds_for(4000), few=lambda: seconds_for(400))
    show("A grind with 4,000 groups that keep a file", times["many"], "400", times["few"], " s", most=12)
