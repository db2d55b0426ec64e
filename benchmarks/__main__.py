"""Time every feature on this machine, beside the peers' networks, and print a Markdown table."""

import argparse
import os
import pkgutil
import platform
from importlib import import_module
from pathlib import Path

SHARED = {"__main__", "inputs", "peers", "timing"}


def main() -> None:
    here = pkgutil.iter_modules([str(Path(__file__).parent)])
    topics = [each.name for each in here if not each.ispkg and each.name not in SHARED]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(topics)}; default all")
    parser.add_argument("--data", type=Path, help="the public data sets; without them, phantoms alone")
    arguments = parser.parse_args()
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| topic | what | measured | aim | met |\n| --- | --- | --- | --- | --- |")
    for topic in arguments.topics or topics:
        for row in import_module(f"benchmarks.{topic}").run(arguments.data):
            bounds = {"at most": row.at_most, "at least": row.at_least}
            aim = ", ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
            met = ("yes" if row.met else "no") if aim else ""
            print(f"| {topic} | {row.name} | {row.value:.4g} {row.unit} | {aim} | {met} |", flush=True)


if __name__ == "__main__":
    main()
