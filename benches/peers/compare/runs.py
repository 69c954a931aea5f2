"""Builds the engines, finds each peer's best variant, and runs one workload on one engine."""

import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS = Path(__file__).resolve().parent.parent
ROOT = PEERS.parent.parent

# The programs of each engine. Bevy's best is sought among both of its propagation algorithms.
PROGRAMS = {
    "Bevy": ["bevy", "bevy-recursive"],
    "Bevy frame": ["bevy-frame"],
    "flecs": ["flecs"],
    "hecs": ["hecs"],
    "ozz": ["ozz"],
    "ozz-fixed": ["ozz-fixed"],
}
# The workloads that need a model, and those that need the whole `tierra` binary.
MODELS = {
    "foxes": "Fox/Fox.glb",
    "army": "Fox/Fox.glb",
    "legion": "KayKitKnight/Knight.glb",
    "crowd_mixed": "KayKitKnight/Knight.glb",
    "crowd_exact": "KayKitKnight/Knight.glb",
    "knights": "KayKitKnight/Knight.glb",
    "armed_knights": "KayKitKnight/Knight.glb",
}
NEED_BINARY = {"cubes", "horde", "particles", "units", *MODELS}

Line = dict[str, Any]


class RunError(Exception):
    """A build or a run failed, or engines disagree on a result."""


@dataclass(frozen=True, order=True)
class Run:
    """A workload on an engine. Sorting puts runs that are compared next to each other."""

    workload: str
    engine: str = "Tierra"
    options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.engine, self.workload, *self.options])


class Results(dict[Run, list[Line]]):
    """Each run's JSON line from each round."""

    def median(self, run: Run, field: str = "median_ms") -> float:
        return float(statistics.median(line[field] for line in self[run]))

    def check_agreement(self) -> None:
        """Engines that did the same work end with the same checksum."""
        for run, lines in self.items():
            ours = self.get(Run(run.workload))
            if ours and run.engine != "Tierra" and lines[0]["frames"] == ours[0]["frames"]:
                theirs, expected = lines[0]["checksum"], ours[0]["checksum"]
                if "max_error" in lines[0] and abs(theirs - expected) > 1e-3 * expected:
                    raise RunError(f"{run} has the checksum {theirs}, and Tierra {expected}")


@dataclass
class Machine:
    """Where the programs and the models are."""

    peers_target: Path
    data: Path

    def model(self, workload: str) -> Path | None:
        return self.data / "gltf" / MODELS[workload] if workload in MODELS else None

    def build(self, runs: list[Run]) -> None:
        """Builds Tierra, and those peers that have not been built."""
        ours = {run.workload for run in runs if run.engine == "Tierra"}
        packages = ["-p", "tierra-workloads", *(["-p", "tierra"] if ours & NEED_BINARY else [])]
        call(["cargo", "build", "--release", *packages])
        wanted = {program for run in runs for program in PROGRAMS.get(run.engine, [])}
        if missing := sorted(p for p in wanted if not self.peer(p).exists()):
            call([PEERS / "build.sh", *missing], PEERS_TARGET=str(self.peers_target))

    def peer(self, program: str) -> Path:
        return self.peers_target / "bin" / program

    def tune(self, run: Run) -> Line:
        """A short run of the peer's best variant, having tried them all."""
        options = [run.workload, *few_frames(run), *self.model_option(run)]
        lines = [measure([self.peer(p), *options]) | {"program": p} for p in PROGRAMS[run.engine]]
        return min(lines, key=lambda line: line["median_ms"])

    def run_peer(self, run: Run, best: Line, briefly: bool) -> Line:
        options = [run.workload, "--variant", best["variant"], *self.model_option(run)]
        return measure([self.peer(best["program"]), *options, *(few_frames(run) if briefly else [])])

    def run_tierra(self, run: Run) -> Line:
        release = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
        options = [run.workload, *self.model_option(run), *run.options]
        if run.workload in NEED_BINARY:
            return measure([release / "tierra", "stress", "--json", *options])
        return measure([release / "tierra-workloads", "--variant", "in-pool", *options])

    def model_option(self, run: Run) -> list[str]:
        model = self.model(run.workload)
        return ["--model", str(model)] if model else []


def few_frames(run: Run) -> list[str]:
    return ["--frames", "2" if run.workload in ("spawn", "despawn") else "10"]


def call(command: list[str | Path], **environment: str) -> None:
    if subprocess.run(command, check=False, cwd=ROOT, env=os.environ | environment, stdout=sys.stderr).returncode:
        raise RunError(f"`{' '.join(map(str, command))}` failed")


def measure(command: list[str | Path]) -> Line:
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        raise RunError(f"`{' '.join(map(str, command))}` failed:\n{done.stderr}")
    line: Line = json.loads(done.stdout)
    return line
