"""What the rules read, and how a finding spells names and figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocserve.refusal import pointer
from rocserve.render import wording
from rocserve.render.wording import Result
from rocserve.schemas.report import Finding, ReportRequest


@dataclass(frozen=True)
class Report:
    request: ReportRequest
    sections: Result

    @property
    def subject(self) -> str:
        """The model that the sections of one model are about."""
        compared = self.sections.get("compare")
        return quoted(compared["models"][-1]["name"]) if compared else "the model"

    def warned(self, code: str) -> Iterator[tuple[str, Result]]:
        """Each warning of this kind that is not about a segment or a period, with its section's name."""
        for name, section in self.sections.items():
            for warning in section.get("warnings", ()):
                if warning["code"] == code and not warning["pointer"].startswith(("/segments", "/periods")):
                    yield name, warning


def finding(code: str, message: str, *path: str | int, within: str = "") -> Finding:
    """`within` is a pointer that goes on from the path."""
    return {"code": code, "message": message[:1].upper() + message[1:], "pointer": pointer(path) + within}


def quoted(name: str | None) -> str:
    return f"`{wording.short_name(name, 40)}`"


def figure(estimate: Result, sign: str = "") -> str:
    """A value and its interval, for a sentence.

    >>> figure({"value": 0.05, "low": 0.04, "high": 0.061}, "+")
    '+0.050 (+0.040 to +0.061)'
    """
    value, interval = wording.value_and_interval(estimate, sign)
    return f"{value} ({interval[1:-1].replace(', ', ' to ')})" if interval else value


def rounded(threshold: float) -> str:
    """A threshold that loses digits flags other rows, so it says when it has.

    >>> rounded(0.25), rounded(3.94123e-7)
    ('0.25', 'about 3.941e-07')
    """
    text = f"{threshold:.4g}"
    return text if float(text) == threshold else f"about {text}"


def share(estimate: Result) -> str:
    """A rate and its interval as percentages.

    >>> share({"value": 0.8, "low": 0.7512, "high": 0.99996})
    '80.0% (75.1% to 99.996%)'
    """
    value, low, high = (estimate[end] for end in ("value", "low", "high"))
    return percent(value) + ("" if low is None else f" ({percent(low)} to {percent(high)})")


def percent(rate: float) -> str:
    """With the decimals that tell it from none and from all."""
    nearest = min(rate, 1 - rate)
    return f"{rate:.{next((places for places in range(1, 8) if not 0 < nearest < 10 ** -(places + 2) / 2), 7)}%}"
