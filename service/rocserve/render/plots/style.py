"""Fonts, colours and line styles."""

import logging
from typing import Any, NamedTuple

from matplotlib import rcParamsDefault
from matplotlib.font_manager import get_font_names

INK = "#1a1a1a"
MUTED = "#595959"
SHADE = "#ececec"
FONT_SIZE = 8.5

# Each character comes from the first font that has it. An SVG's reader stops at `sans-serif` and uses its own fonts.
# The last ships with matplotlib and has a placeholder for everything; naming it spares a warning that quotes the text.
_CJK = [name for name in ["Noto Sans CJK SC"] if name in get_font_names()]
_FONTS = ["DejaVu Sans", *_CJK, "sans-serif", "Last Resort High-Efficiency"]
# It has no bold, which matplotlib would log.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

# From matplotlib's defaults, so that a matplotlibrc on the host changes nothing.
SETTINGS: dict[Any, Any] = {
    **{name: value for name, value in rcParamsDefault.items() if name != "backend"},
    "font.family": ["sans-serif"],
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "no_hinting",
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rocserve",
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.markersize": 4.5,
    "lines.solid_capstyle": "butt",
}


def fonts_for(text: str) -> list[str]:
    """matplotlib looks up every font in the list several times for each text, so plain text gets a list of one."""
    return ["sans-serif"] if text.replace("\N{MINUS SIGN}", "").isascii() else _FONTS


class Pen(NamedTuple):
    """How one series is drawn. Pens differ in dashes and marker as well as colour, so that they survive in grey."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = "o"
    width: float = 1.4
    layer: float = 3
    has_band: bool = True
    """Whether a curve gets its confidence band. In a crowd, more than one band would bury the curves."""

    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": (0, self.dashes), "linewidth": self.width, "zorder": self.layer}

    def point(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": "none", "zorder": self.layer}


_LONG, _SHORT, _DASH_DOT = (5, 1.2), (2, 1), (5, 1, 1, 1)

# Six of Okabe and Ito's colours, then four of Paul Tol's; both sets were made for colour-blind readers.
PENS = (
    Pen("#0072b2"),
    Pen("#d55e00", _LONG, "s"),
    Pen("#009e73", _SHORT, "^"),
    Pen("#cc79a7", _DASH_DOT, "D"),
    Pen("#e69f00", (), "v"),
    Pen("#56b4e9", _LONG, "P"),
    Pen("#882255", _SHORT, "X"),
    Pen("#332288", _DASH_DOT, "<"),
    Pen("#999933", _SHORT, ">"),
    Pen("#44aa99", (), "*"),
)
LOWEST_PENS = [PENS[at]._replace(has_band=False) for at in (1, 4, 3)]
HIGHEST_PENS = [PENS[at]._replace(has_band=False) for at in (2, 5, 0)]
WHOLE = Pen(INK, width=1.8, layer=2.5)
CROWD = Pen("#b5b5b5", marker=".", width=0.6, layer=2, has_band=False)
SHADED = Pen(SHADE, width=7)
GUIDE = Pen("#777777", (1, 2), width=1, layer=1.8)
