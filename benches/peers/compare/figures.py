"""What is measured, and the target of each figure."""

import operator
from collections.abc import Callable
from dataclasses import dataclass

from runs import Results, Run

COMPARISONS = {"≥": operator.ge, "≤": operator.le, "<": operator.lt}

# Each of these also has a form that ends in `_aged`.
AGEING = ["join_half", "join_twentieth", "join_ordered", "fragmented", "systems", "lookups", "toggle", "turnover"]
ON_COMPONENTS = [*(name + age for name in AGEING for age in ["", "_aged"]), "batch"]
ON_TREES = ["forest", "forest_100k", "tree", "chains", "sparse", "static", "churn", "spawn", "despawn"]

# The peers that each workload is timed on.
RIVALS = {
    **{workload: ["Bevy", "flecs"] for workload in ON_TREES},
    **{workload: ["ozz-fixed", "ozz", "Bevy"] for workload in ["crowd", "crowd_blend"]},
    **{workload: ["Bevy"] for workload in ["movers", "iterate", "reads"]},
    **{workload: ["Bevy", "hecs"] for workload in ON_COMPONENTS},
    **{workload: ["Bevy frame"] for workload in ["cubes", "foxes"]},
}
# Against the first of those.
SPEED_UPS = {
    "forest": 7, "forest_100k": 12, "tree": 8, "chains": 8, "sparse": 10, "static": 100, "churn": 10,
    "spawn": 8, "despawn": 25, "crowd": 8, "crowd_blend": 8, "movers": 2, "iterate": 1.2, "reads": 1,
    "cubes": 12, "foxes": 40,
}  # fmt: skip


@dataclass(frozen=True)
class Figure:
    """A number that is worked out from some runs. The first run's workload is its subject."""

    label: str
    runs: tuple[Run, ...]
    value: Callable[[Results], float]
    unit: str
    comparison: str = ""
    target: float = 0

    def row(self, results: Results) -> list[str]:
        value = self.value(results)
        cells = [self.label, f"{digits(value)}{self.unit}"]
        if not self.comparison:
            return [*cells, "", ""]
        met = COMPARISONS[self.comparison](value, self.target)
        return [*cells, f"{self.comparison} {self.target:g}{self.unit}", "met" if met else "**missed**"]


def digits(value: float) -> str:
    """Three significant digits, or all that are before the point."""
    if value >= 99.95 or value.is_integer():
        return f"{value:,.0f}"
    return f"{value:#.3g}" if value >= 1e-3 else f"{value:.6f}"


def field(label: str, run: Run, name: str, unit: str, comparison: str = "", target: float = 0) -> Figure:
    return Figure(label, (run,), lambda results: results.median(run, name), unit, comparison, target)


def ratio(
    label: str,
    top: Run,
    bottom: Run,
    comparison: str = "",
    target: float = 0,
    fields: tuple[str, str] = ("median_ms", "median_ms"),
    per_node: bool = False,
) -> Figure:
    def value(results: Results) -> float:
        nodes = results.median(top, "nodes") / results.median(bottom, "nodes") if per_node else 1
        return results.median(top, fields[0]) / results.median(bottom, fields[1]) / nodes

    return Figure(label, (top, bottom), value, "×", comparison, target)


def tierra(workload: str, *options: str) -> Run:
    return Run(workload, "Tierra", options)


def speed_up(workload: str, target: float, *engines: str) -> Figure:
    """Against the best of `engines`."""
    ours, rivals = Run(workload), [Run(workload, engine) for engine in engines]

    def value(results: Results) -> float:
        return min(map(results.median, rivals)) / results.median(ours)

    return Figure(f"`{workload}`: times as fast as {' and '.join(engines)}", (ours, *rivals), value, "×", "≥", target)


def extremes(name: str) -> list[Figure]:
    whole, quarter = Run(name), tierra(name, "--scale", "0.25")
    steps = {"build": "build_ms", "propagate": "median_ms", "edit": "edit_ms", "despawn": "despawn_ms"}
    figures = [ratio(f"`{name}`: heap per node, against `forest`", whole, FOREST, "≤", 2, HEAP)]
    for step, time in steps.items():
        figures.append(field(f"`{name}`: {step}", whole, time, " ms"))
        # Linear time gives 1 and quadratic time 4.
        label = f"`{name}`: {step} per node, against a quarter of the size"
        figures.append(ratio(label, whole, quarter, "≤", 2, (time, time), per_node=True))
    return figures


def against_cubes(name: str, allowance: float) -> list[Figure]:
    costs = {"spawning": "spawn_ms", "memory": "world_bytes", "nine snapshots": "ring_bytes", "the save": "save_bytes"}
    limits = [*((label, cost, 3.0) for label, cost in costs.items()), ("an 8-step rollback", "median_ms", 1.5)]
    return [
        ratio(f"`{name}`: {label}, against `units`", Run(name), Run("units"), "≤", limit * allowance, (cost, cost))
        for label, cost, limit in limits
    ]


def gigabytes(label: str, run: Run, name: str, target: float) -> Figure:
    return Figure(label, (run,), lambda results: results.median(run, name) / 1e9, " GB", "≤", target)


def distinct_hashes(results: Results) -> float:
    return float(len({line["state_hash"] for run in (ROLLBACK, BATTLE) for line in results[run]}))


HEAP = ("heap_bytes_per_node", "heap_bytes_per_node")
FOREST, CHURN, SNAPSHOT, BATTLE = map(Run, ["forest", "churn", "snapshot", "battle"])
MIXED, ANIMATORS, CLIP_BYTES = Run("crowd_mixed"), Run("animators"), ("clip_bytes", "clip_bytes")
HUGE = tierra("forest", "--scale", "10", "--frames", "20")
MILLION = tierra("knights", "--scale", "50", "--frames", "1")
ROLLBACK = tierra("battle", "--rollback", "8")
HORDE, PARTICLES = Run("horde"), Run("particles")
LEGION, BEVY_FOXES = Run("legion"), Run("foxes", "Bevy frame")

FIGURES = [
    *(speed_up(workload, target, RIVALS[workload][0]) for workload, target in SPEED_UPS.items()),
    *(speed_up(workload, 1.5, "flecs") for workload in ON_TREES),
    *(speed_up(workload, 0.5 if "ordered" in workload else 1, *RIVALS[workload]) for workload in ON_COMPONENTS),
    *(ratio(f"`{name}`: time against `floor`", Run(name), Run("floor"), "≤", 1.2) for name in ["forest", "tree"]),
    field("`forest`: resident bytes per node", FOREST, "bytes_per_node", " B", "≤", 120),
    field("`forest`: Bevy's resident bytes per node", Run("forest", "Bevy"), "bytes_per_node", " B"),
    field("`forest`: heap bytes per node", FOREST, "heap_bytes_per_node", " B"),
    ratio("`forest --scale 10`: time against `forest`", HUGE, FOREST, "≤", 12),
    Figure(
        "`forest --scale 10`: memory against `forest`",
        (HUGE, FOREST),
        lambda results: 10 * results.median(HUGE, "bytes_per_node") / results.median(FOREST, "bytes_per_node"),
        "×",
        "≤",
        12,
    ),
    field("`forest` of 100 nodes: wakes of the pool", tierra("forest", "--scale", "0.0001"), "wakes", "", "≤", 0),
    ratio("`churn`: p99 against median", CHURN, CHURN, "≤", 2, ("p99_ms", "median_ms")),
    ratio("`aged`: time per node against `forest`", Run("aged"), FOREST, "≤", 1.3, per_node=True),
    ratio("`aged`: heap per node against `forest`", Run("aged"), FOREST, "≤", 1.1, HEAP),
    ratio("`mixed`: time against `forest`", Run("mixed"), FOREST, "≤", 2),
    *extremes("deep"),
    *extremes("flat"),
    ratio("`siblings_1m`: time against `siblings_1k`", Run("siblings_1m"), Run("siblings_1k"), "≤", 1.25),
    ratio("`movers`: time against `movers_floor`", Run("movers"), Run("movers_floor"), "≤", 1.5),
    *(
        ratio(
            f"`{name}`: two threads, times as fast as one",
            tierra(name, "--threads", "1"),
            tierra(name, "--threads", "2"),
            "≥",
            1.7,
        )
        for name in ["forest_100k", "crowd"]
    ),
    *(
        ratio(f"`{name}`: `caller` variant against `in-pool`", tierra(name, "--variant", "caller"), Run(name))
        for name in ["forest_100k", "crowd"]
    ),
    *(
        field(f"`{name}`: serial share of a frame", Run(name), "serial_pct", "%", "<", 5)
        for name in ["forest", "tree", "churn", "despawn", "crowd", "battle"]
    ),
    field("`battle`: a frame", BATTLE, "median_ms", " ms"),
    field("`battle --rollback 8`: a frame", ROLLBACK, "median_ms", " ms"),
    ratio(
        "`battle --rollback 8`: time against ozz-fixed's `crowd_blend`",
        ROLLBACK,
        Run("crowd_blend", "ozz-fixed"),
        "≤",
        1,
    ),
    Figure(
        "`battle`: different state hashes with and without rollback", (ROLLBACK, BATTLE), distinct_hashes, "", "≤", 1
    ),
    ratio("`snapshot`: a snapshot against copying all state", SNAPSHOT, SNAPSHOT, "≤", 0.1, ("snapshot_ms", "copy_ms")),
    ratio("`snapshot`: a restore against copying all state", SNAPSHOT, SNAPSHOT, "≤", 0.1, ("restore_ms", "copy_ms")),
    ratio(
        "`crowd_mixed`: time per joint against `crowd_blend`",
        Run("crowd_mixed"),
        Run("crowd_blend"),
        "≤",
        1.5,
        per_node=True,
    ),
    ratio("`crowd_mixed`: time against the same with exact clips", MIXED, Run("crowd_exact"), "≤", 1),
    ratio("`crowd_mixed`: bytes of its clips, against exact ones", MIXED, Run("crowd_exact"), "≤", 0.2, CLIP_BYTES),
    field("`animators`: a step", ANIMATORS, "median_ms", " ms"),
    ratio("`animators`: time against moving the roots", ANIMATORS, ANIMATORS, "≤", 1, ("median_ms", "move_ms")),
    field("`animators`: a step in which nothing changes", ANIMATORS, "idle_ms", " ms"),
    *against_cubes("knights", 1),
    *against_cubes("armed_knights", 2),
    gigabytes("`knights --scale 50`: memory of a million", MILLION, "world_bytes", 1),
    gigabytes("`knights --scale 50`: nine snapshots of them", MILLION, "ring_bytes", 2),
    field("`army`: a frame", Run("army"), "median_ms", " ms"),
    ratio("`army`: time against Bevy's `foxes`", Run("army"), BEVY_FOXES, "≤", 0.333),
    field("`horde`: a frame", HORDE, "median_ms", " ms"),
    ratio("`horde`: time against none of its effects", HORDE, HORDE, "≤", 1.2, ("median_ms", "plain_ms")),
    field("`particles`: a frame", PARTICLES, "median_ms", " ms"),
    ratio("`particles`: time against a thousand", PARTICLES, PARTICLES, "≤", 1, ("median_ms", "thousand_ms")),
    field("`legion`: a frame", LEGION, "median_ms", " ms"),
    ratio("`legion`: time against Bevy's `foxes`", LEGION, BEVY_FOXES, "≤", 1),
    Figure(
        "`legion`: bytes sent for a character",
        (LEGION,),
        lambda results: results.median(LEGION, "uploaded_bytes") / results.median(LEGION, "characters"),
        " B",
        "≤",
        64,
    ),
]

# Those that the docs show. The rest are of more use to the engine's developers than to its users.
SHOWN = [
    "`forest`: time against `floor`",
    "`forest`: resident bytes per node",
    "`forest`: Bevy's resident bytes per node",
    "`forest`: serial share of a frame",
    "`churn`: serial share of a frame",
    "`battle`: serial share of a frame",
    "`battle`: a frame",
    "`battle --rollback 8`: a frame",
    "`snapshot`: a snapshot against copying all state",
    "`knights`: an 8-step rollback, against `units`",
    "`knights --scale 50`: memory of a million",
    "`knights --scale 50`: nine snapshots of them",
    "`crowd_mixed`: time against the same with exact clips",
    "`crowd_mixed`: bytes of its clips, against exact ones",
    "`animators`: a step",
    "`animators`: time against moving the roots",
    "`animators`: a step in which nothing changes",
    "`army`: a frame",
    "`legion`: a frame",
    "`legion`: time against Bevy's `foxes`",
    "`legion`: bytes sent for a character",
    "`horde`: a frame",
    "`horde`: time against none of its effects",
    "`particles`: a frame",
    "`particles`: time against a thousand",
]
assert set(SHOWN) <= {figure.label for figure in FIGURES}
