# SPDX-License-Identifier: GPL-2.0-only
"""``.. ratio-chart::`` draws the Row, Ratio and Aim columns of the table that follows it."""

import math
from dataclasses import dataclass
from html import escape

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

WIDTH, LEFT, RIGHT = 760, 150, 510
TOP, LINE = 44, 19
BLUE, AMBER, RED = "#2b6cb0", "#a86500", "#c0262d"


class Placeholder(nodes.General, nodes.Element):
    """Stands for a chart until the page's tables have been parsed."""


class RatioChart(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        node = Placeholder()
        self.set_source_info(node)
        return [node]


@dataclass
class Row:
    name: str
    ratio: str
    aim: str

    def verdict(self) -> tuple[str, str]:
        """The colour, and the same in words."""
        missed = bool(self.aim) and float(self.ratio) < float(self.aim)
        if float(self.ratio) < 1:
            return RED, "slower, misses its aim" if missed else "slower"
        return (AMBER, "misses its aim") if missed else (BLUE, "")


def read_rows(table: nodes.table) -> list[Row]:
    head, *body = ([cell.astext() for cell in row.children] for row in table.findall(nodes.row))
    columns = [head.index(title) for title in ("Row", "Ratio", "Aim")]
    return [Row(*(cells[column] for column in columns)) for cells in body]


def text(x: float, y: float, words: str, anchor: str, colour: str = "#222") -> str:
    return (f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{colour}">'
            f'{escape(words)}</text>')


def rect(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(rows: list[Row]) -> str:
    """The scale is logarithmic, so that half as fast is as long a bar as twice as fast."""
    powers = [math.log2(float(value)) for row in rows for value in (row.ratio, row.aim) if value]
    low, high = math.floor(min(-1, *powers)), math.ceil(max(1, *powers))
    bottom = TOP + LINE * len(rows)

    def place(ratio: float) -> float:
        return LEFT + (math.log2(ratio) - low) / (high - low) * (RIGHT - LEFT)

    even = place(1)
    parts = [text(even - 8, 14, "← the peer is better", "end", RED),
             text(even + 8, 14, "wsx is better →", "start", BLUE)]
    for power in range(low, high + 1):
        parts += [rect(place(2**power) - 0.5, TOP - 4, 1, bottom - TOP + 4,
                       "#ddd" if power else "#222"),
                  text(place(2**power), TOP - 9, f"{2**power:g}×", "middle")]
    for index, row in enumerate(rows):
        y, end = TOP + LINE * index, place(float(row.ratio))
        colour, words = row.verdict()
        parts += [text(LEFT - 10, y + 13, row.name, "end", colour),
                  rect(min(even, end), y + 3, abs(end - even), LINE - 6, colour),
                  text(RIGHT + 50, y + 13, row.ratio, "end", colour),
                  text(RIGHT + 62, y + 13, words, "start", colour)]
        if row.aim:
            parts.append(rect(place(float(row.aim)) - 1.5, y + 1, 3, LINE - 2, "#000"))
    return (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 8}" '
            f'style="max-width: {WIDTH}px" font-family="sans-serif" font-size="13" role="img" '
            f'aria-label="The ratios of the next table">{"".join(parts)}</svg>')


def draw_charts(app: Sphinx, doctree: nodes.document) -> None:
    for node in list(doctree.findall(Placeholder)):
        table = node.next_node(nodes.table, descend=False, siblings=True)
        try:
            if table is None:
                raise ValueError("no table follows")
            node.replace_self(nodes.raw("", draw(read_rows(table)), format="html"))
        except ValueError as error:
            logging.getLogger(__name__).warning("ratio-chart: %s", error, location=node)
            node.parent.remove(node)


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_directive("ratio-chart", RatioChart)
    app.connect("doctree-read", draw_charts)
    return {"parallel_read_safe": True}
