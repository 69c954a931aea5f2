"""Times Tierra and its peers in interleaved rounds, and prints every figure with its target."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import page
from figures import FIGURES, RIVALS, SHOWN, digits
from runs import PEERS, PROGRAMS, ROOT, Line, Machine, Results, Run, RunError

WORKLOADS = list(dict.fromkeys([*RIVALS, *(figure.runs[0].workload for figure in FIGURES)]))
AVX2 = ("--simd", "avx2")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="compare", description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3, help="how often each is timed (default: 3)")
    parser.add_argument("--write", action="store_true", help="update the docs' rows after a partial run too")
    parser.add_argument("--retune", action="store_true", help="seek each peer's best variant afresh")
    parser.add_argument("--build-only", action="store_true", help="build and tune, but time nothing")
    parser.add_argument("--no-build", action="store_true", help="time the programs as they are")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"no workload {', '.join(sorted(unknown))}; there are {', '.join(WORKLOADS)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def best_variants(machine: Machine, runs: list[Run], retune: bool) -> dict[Run, Line]:
    """Kept beside the peers' programs, until those are built again."""
    path = machine.peers_target / "variants.json"
    known: dict[str, Line] = json.loads(path.read_text()) if path.exists() else {}
    for run in runs:
        built = [machine.peer(program).stat().st_mtime for program in PROGRAMS[run.engine]]
        if retune or known.get(str(run), {}).get("built") != built:
            best = known[str(run)] = machine.tune(run) | {"built": built}
            progress(f"best for {run}: {best['program']} {best['variant']}")
            path.write_text(json.dumps(known))
    return {run: known[str(run)] for run in runs}


def measure(machine: Machine, runs: set[Run], asides: set[Run], best: dict[Run, Line], rounds: int) -> Results:
    """`asides` are slow peers that no target rests on, so they get one short run."""
    results = Results()
    for number in range(1, rounds + 1):
        # Every other round goes backwards, so that a drift in the machine's speed favours nobody.
        for run in sorted(runs | asides if number == 1 else runs, reverse=number % 2 == 0):
            line = machine.run_peer(run, best[run], run in asides) if run in best else machine.run_tierra(run)
            results.setdefault(run, []).append(line)
            progress(f"round {number} of {rounds}: {run}: {digits(line['median_ms'])} ms")
    results.check_agreement()
    return results


def times_row(workload: str, results: Results) -> page.Row:
    ours, narrow = Run(workload), Run(workload, "Tierra", AVX2)
    bevy = Run(workload, "Bevy frame" if "Bevy frame" in RIVALS[workload] else "Bevy")
    peers = [bevy, *(Run(workload, name) for name in page.TIMES[4:])]
    runs = [ours, ours if results[ours][0]["simd"] == "avx2" else narrow, *peers]
    return [f"`{workload}`", *(digits(results.median(run)) if run in results else "" for run in runs)]


def hardware(level: str, results: Results, rounds: int) -> str:
    fields = dict(re.findall(r"^(.+?):\s+(.+)$", output("lscpu"), re.MULTILINE))
    steal = max(line["steal_pct"] for lines in results.values() for line in lines)
    return (
        f"{fields.get('Model name')} (family {fields.get('CPU family')}), {len(os.sched_getaffinity(0))} cores, "
        f"L3 cache {fields.get('L3 cache')}, Linux, {output('rustc', '--version').split(' (')[0]}.\n"
        f"The best SIMD level is `{level}`. Rounds: {rounds}. "
        f"The most CPU time that a hypervisor withheld from any run was {steal:g}%."
    )


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def main() -> None:
    args = arguments()
    target = Path(os.environ.get("PEERS_TARGET", PEERS / "target")).resolve()
    machine = Machine(target, Path(os.environ.get("TIERRA_TEST_DATA", ROOT.parent / "shared")).resolve())
    chosen = args.workloads or WORKLOADS
    for workload in list(chosen):
        if (model := machine.model(workload)) and not model.exists():
            progress(f"`{workload}` is left out: there is no {model} (see TIERRA_TEST_DATA)")
            chosen = [other for other in chosen if other != workload]

    absent = set() if os.environ.get("FLECS_SOURCE") else {"flecs"}
    if absent:
        progress("flecs is left out: FLECS_SOURCE names no folder with its source")
    figures = [figure for figure in FIGURES if figure.runs[0].workload in chosen]
    figures = [figure for figure in figures if not any(run.engine in absent for run in figure.runs)]
    timed = [workload for workload in RIVALS if workload in chosen]
    runs = {run for figure in figures for run in figure.runs}
    asides = {Run(workload, peer) for workload in timed for peer in set(RIVALS[workload]) - absent} - runs
    if not runs:
        raise RunError("nothing is left to time")
    if not args.no_build:
        machine.build(list(runs | asides))
    best = best_variants(machine, sorted(run for run in runs | asides if run.engine != "Tierra"), args.retune)
    if args.build_only:
        return

    level = machine.run_tierra(Run("static", "Tierra", ("--scale", "0.001")))["simd"]
    if level == "avx512":
        runs |= {Run(workload, "Tierra", AVX2) for workload in timed}
    start = time.monotonic()
    results = measure(machine, runs, asides, best, args.rounds)
    times = [times_row(workload, results) for workload in timed]
    targets = [figure.row(results) for figure in figures]
    described = hardware(level, results, args.rounds)
    print(described, page.aligned(page.TIMES, times), page.aligned(page.TARGETS, targets), sep="\n\n")
    progress(f"\nTiming took {time.monotonic() - start:.0f} s.")
    if args.write or not args.workloads:
        order = [*(f"`{workload}`" for workload in RIVALS), *SHOWN]
        page.write(described, times, targets, order)
        progress(f"Wrote {page.PAGE} and {page.CHART}.")


try:
    main()
except (RunError, FileNotFoundError) as error:
    sys.exit(f"error: {error}")
