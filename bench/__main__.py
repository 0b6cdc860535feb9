"""Runs Faro's benchmarks: python -m bench [--quick] [SUITE...]."""

import argparse
import importlib

SUITES = ["library", "commands", "spark", "service"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Time Faro and its peers.")
    parser.add_argument("suites", nargs="*", choices=SUITES, help="default: all of them")
    parser.add_argument("--quick", action="store_true", help="fewer rounds, on smaller tables")
    arguments = parser.parse_args()
    for suite in arguments.suites or SUITES:
        importlib.import_module(f"bench.{suite}").main(quick=arguments.quick)


if __name__ == "__main__":
    main()
