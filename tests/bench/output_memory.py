#!/usr/bin/env python3
"""The agent's peak memory with a test that prints nothing, and with one that prints 1 GB.

Use the optimised build: GRINDER_BIN_DIR=build/bin tests/bench/output_memory.py
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from farm import BIN, Farm  # noqa: E402


def measure(size):
    """The peak resident bytes of a new agent, and the run's seconds, for a failing test that prints `size` bytes."""
    with tempfile.TemporaryDirectory() as directory:
        farm = Farm(Path(directory))
        try:
            farm.serve()
            agent = farm.agent("bench")
            # It fails, so that its log is also searched for a cause, compressed and sent.
            script = f"yes 'worker 17 finished a step and has nothing more to say' | head -c {size}; exit 1"
            (run,) = farm.runs(farm.grind("-n", 1, "--", "sh", "-c", script, expect=1))
            if run["outcome"] != "fail":
                sys.exit(f"the run ended as {run['outcome']}: {run['reason']}")
            status = Path(f"/proc/{agent.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024, run["seconds"]
        finally:
            farm.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bytes", type=int, default=10**9, help="how much the loud test prints (1 GB)")
    sizes = [0, parser.parse_args().bytes]
    print(BIN / "grinder-agent")
    peaks = []
    for size in sizes:
        peak, seconds = measure(size)
        peaks.append(peak)
        print(f"{size:>13,} bytes of output: peak RSS {peak / 1e6:6.1f} MB, run took {seconds:.2f} s")
    print(f"ratio: {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main()
