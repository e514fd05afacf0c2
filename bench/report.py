"""Turns saved output of scripts/bench into a Markdown table, and perhaps an SVG chart."""

import argparse
import html
import math
import re
from dataclasses import dataclass
from pathlib import Path

CELL = re.compile(
    r"\s*(?P<name>.+?)\s+(?P<amount>-?[\d.]+ (?:us|ms|kB|MB))(?P<note> \(.*\))?(?:\s+(?P<ratio>[\d.]+)x)?\s*"
)
NOT_RIVALS = {"target", "a copy", "ppd's sum"}
WIDTH, MARGIN, LINE = 860, 330, 20
TICKS = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16]


@dataclass
class Cell:
    name: str
    amount: str
    ratio: float | None


Row = list[Cell]  # ppd's, which is named for the work, and then the peers'


def read_rows(text: str) -> list[Row]:
    rows = []
    for line in text.splitlines():
        if "FAILED" in line:
            raise SystemExit(f"a row failed: {line}")
        matches = [CELL.fullmatch(part) for part in line.split(" | ")]
        if all(matches):
            rows.append(
                [
                    Cell(
                        m["name"], m["amount"] + (m["note"] or ""), float(m["ratio"]) if m["ratio"] else None
                    )
                    for m in matches
                    if m
                ]
            )
    return rows


def table(rows: list[Row]) -> str:
    lines = ["| work | ppd | peers, and how many times ppd's figure each is |", "|---|---:|---|"]
    for ours, *peers in rows:
        cells = [f"{p.name} {p.amount}" + (f" (**{p.ratio:.2f}x**)" if p.ratio else "") for p in peers]
        lines.append(f"| {ours.name} | {ours.amount} | {'; '.join(cells)} |")
    return "\n".join(lines)


def place(ratio: float) -> float:
    """On a logarithmic axis. A bar that would pass an end stops there."""
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return MARGIN + (WIDTH - MARGIN - 150) * min(max(share, 0), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{html.escape(words)}</text>'


def chart(rows: list[Row]) -> str:
    """A bar for each row, against its fastest peer."""
    bars = []
    for ours, *peers in rows:
        rivals = [(p.ratio, p.name) for p in peers if p.ratio and p.name not in NOT_RIVALS]
        if rivals:
            bars.append((ours.name, *min(rivals)))
    height = (len(bars) + 3) * LINE
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"',
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(place(1), LINE - 4, "ppd's speed over that of the fastest peer", "middle"),
    ]
    for tick in TICKS:
        colour = "#555" if tick == 1 else "#e4e4e4"
        parts.append(f'<path d="M{place(tick):.0f} {2 * LINE}V{height - LINE // 2}" stroke="{colour}"/>')
        parts.append(text(place(tick), 2 * LINE - 5, f"{tick:g}x", "middle"))
    for number, (label, ratio, peer) in enumerate(bars):
        y, (left, right) = (number + 3) * LINE, sorted((place(1), place(ratio)))
        colour = "#2a6fb0" if ratio >= 1 else "#d9822b"
        parts.append(
            f'<rect x="{left:.1f}" y="{y - 12}" width="{right - left:.1f}" height="14" fill="{colour}"/>'
        )
        parts += [text(MARGIN - 10, y, label, "end"), text(right + 6, y, f"{ratio:.2f}x {peer}")]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="what scripts/bench printed")
    parser.add_argument("--rows", default="", metavar="REGEX", help="keep rows whose label matches")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    rows = [row for row in read_rows(options.output.read_text()) if re.search(options.rows, row[0].name)]
    print(table(rows))
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
