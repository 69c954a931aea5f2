"""The generated parts of docs/performance.md: two tables, the hardware and the chart."""

import re
from html import escape

from runs import ROOT

PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/performance.svg"
TIMES = ["Workload", "Tierra", "Tierra, AVX2", "Bevy", "flecs", "hecs", "ozz", "ozz-fixed"]
FIGURES = ["Figure", "Measured"]
TARGETS = ["Figure", "Measured", "Target", "Result"]

Row = list[str]


def table(header: Row, rows: list[Row]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def aligned(header: Row, rows: list[Row]) -> str:
    """A table for the terminal."""
    plain = [[re.sub("[`*]", "", cell) for cell in row] for row in [header, *rows]]
    first, *widths = (max(map(len, column)) for column in zip(*plain))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in plain)


def section(name: str) -> re.Pattern[str]:
    return re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def merged(text: str, name: str, fresh: list[Row], order: list[str]) -> list[Row]:
    """The rows of a table, with those that were measured again replaced."""
    lines = section(name).findall(text)[0].strip().splitlines()[2:]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    by_label = {row[0]: row for row in rows + fresh}
    return [by_label[label] for label in order if label in by_label]


def write(hardware: str, times: list[Row], figures: list[Row], order: list[str]) -> None:
    text = PAGE.read_text(encoding="utf-8")
    times = [row[: len(TIMES)] for row in merged(text, "times", times, order)]
    figures = [row[: len(FIGURES)] for row in merged(text, "figures", figures, order)]
    parts = {
        "hardware": hardware,
        "times": table([*TIMES, "Times as fast"], [[*row, f"{gain_of(row):,.2f}"] for row in times]),
        "figures": table(FIGURES, figures),
    }
    for name, part in parts.items():
        text = section(name).sub(f"\n{part}\n\n".replace("\\", r"\\"), text, count=1)
    PAGE.write_text(text, encoding="utf-8")
    CHART.write_text(chart([row for row in times if "_aged" not in row[0]]), encoding="utf-8")


def chart(times: list[Row]) -> str:
    """A pair of bars for each workload: Tierra's time, and the best peer's."""
    left, span, top, pitch = 120, 430, 64, 38
    width, height = left + span + 240, top + pitch * len(times) + 6
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
            'font-family="sans-serif" font-size="12" fill="#24292f">'
        ),
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        '<text x="16" y="26" font-size="16" font-weight="bold">Time for a frame: Tierra and the best peer</text>',
        '<text x="16" y="45" fill="#57606a">Shorter is better. Each pair of bars has its own scale.</text>',
    ]
    for position, row in enumerate(times):
        (workload, ours, *_), (theirs, peer) = row, best_peer(row)
        y, gain = top + pitch * position, gain_of(row)
        verdict = f"{gain:,.0f}× as fast" if gain >= 20 else f"{gain:.1f}× as fast"
        if gain < 1:
            verdict = f"{1 / gain:.2f}× as slow"
        name = escape(workload.strip("`"))
        parts.append(f'<text x="{left - 12}" y="{y + 18}" text-anchor="end" font-size="13">{name}</text>')
        bars = [(ours, f"Tierra {ours} ms, {verdict}", "#c2571a")]
        for line, (ms, label, colour) in enumerate([*bars, (theirs, f"{peer} {theirs} ms", "#afb8c1")]):
            length = max(1, span * number(ms) / max(number(ours), number(theirs)))
            parts.append(f'<rect x="{left}" y="{y + 15 * line}" width="{length:.1f}" height="13" fill="{colour}"/>')
            parts.append(f'<text x="{left + length + 6:.1f}" y="{y + 15 * line + 11}">{label}</text>')
    return "\n".join([*parts, "</svg>\n"])


def best_peer(row: Row) -> tuple[str, str]:
    """Its time and its name."""
    return min(((ms, name) for ms, name in zip(row[3:], TIMES[3:]) if ms), key=lambda peer: number(peer[0]))


def gain_of(row: Row) -> float:
    return number(best_peer(row)[0]) / number(row[1])


def number(cell: str) -> float:
    return float(cell.replace(",", ""))
