"""How often the experiment adopts, keeps or aborts, in simulation with a known truth."""

import argparse
from collections import Counter

from tests.experiment.simulation import PLANNED_SESSIONS, SCENARIOS, ending

ENDINGS = ("adopt B", "adopt C", "keep A", "inconclusive", "aborted")


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench evidence_power", description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    parser.add_argument(
        "--sessions", type=int, nargs="+", default=[PLANNED_SESSIONS], help="for each arm"
    )
    options = parser.parse_args(arguments)
    for sessions in options.sessions:
        print(f"{f'{sessions} sessions an arm':42}", *(f"{name:>13}" for name in ENDINGS))
        counts = Counter(
            (name, ending(seed, *truths, sessions))
            for seed in range(options.experiments)
            for name, truths in SCENARIOS.items()
        )
        for name in SCENARIOS:
            shares = (f"{counts[name, end] / options.experiments:13.1%}" for end in ENDINGS)
            print(f"{name:42}", *shares, flush=True)
        print()
