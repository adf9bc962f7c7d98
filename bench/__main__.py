"""`python -m bench NAME [ARGUMENTS]` runs one benchmark; with no name it lists them."""

import sys
from importlib import import_module
from pathlib import Path


def benchmarks():
    sources = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return {path.stem: path.read_text() for path in sources if "\ndef main(" in path.read_text()}


def run(arguments):
    known = benchmarks()
    if arguments and arguments[0] in known:
        return import_module(f"bench.{arguments[0]}").main(arguments[1:])
    print(__doc__)
    for name, source in known.items():
        print(f"  {name:18}", source.partition("\n")[0].strip('"'))
    return 2 if arguments else 0


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
