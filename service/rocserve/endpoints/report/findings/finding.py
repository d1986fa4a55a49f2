"""The sections as the rules of the findings read them."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocserve.endpoints.calibration.schema import CalibrationResponse
from rocserve.endpoints.report.schema import Finding, ReportRequest, ReportResponse
from rocserve.endpoints.report.sections import searched_pair
from rocserve.errors import pointer
from rocserve.evaluation.simultaneous import bonferroni_limits
from rocserve.render.presenter import Common, sections
from rocserve.render.wording import Interval, quoted
from rocserve.schemas.responses import Caveat


@dataclass(frozen=True)
class Report:
    request: ReportRequest
    sections: ReportResponse
    """The response. While the findings are being made, it has only its sections."""

    @property
    def by_name(self) -> dict[str, Common]:
        return sections(self.sections)

    def calibration(self, section: str) -> CalibrationResponse | None:
        return (
            self.sections.get("calibration") if section == "calibration" else self.sections.get("baseline_calibration")
        )

    @property
    def subject(self) -> str:
        """The model that the sections for one model describe."""
        return quoted(self.searched_pair[1]) if self.searched_pair else "the model"

    @property
    def searched_pair(self) -> list[str]:
        """The baseline, and the model that the report looks into. Empty with one model."""
        if not (compared := self.sections.get("compare")):
            return []
        names = [model["name"] for model in compared["models"]]
        return [names[at] for at in searched_pair(names, self.request.given().get("baseline"))]

    def warned(self, code: str) -> Iterator[tuple[str, Caveat]]:
        """Each warning of this kind that is not about a segment or a period, with its section's name."""
        for name, section in self.by_name.items():
            for warning in section["warnings"]:
                if warning["code"] == code and not warning["pointer"].startswith(("/segments", "/periods")):
                    yield name, warning

    def warns(self, section: str, *codes: str) -> bool:
        """Whether a section has one of these warnings about all its rows."""
        found = (each for code in codes for each in self.warned(code))
        return any(name == section and not warning["pointer"].startswith("/classes") for name, warning in found)

    @property
    def has_misread_scores(self) -> bool:
        """Whether the subject's scores seem not to mean what the request says, which voids most other findings."""
        return self.warns("roc", "worse_than_chance", "confidence_as_score")

    def has_labels_as_scores(self, section: str) -> bool:
        """Whether the probabilities of a section on calibration are all 0 or 1."""
        curve = calibration["curve"] if (calibration := self.calibration(section)) else None
        return curve is not None and set(curve["mean_score"]) <= {0, 1}

    def limits(self, estimate: Interval, count: int) -> tuple[float, float]:
        """The simultaneous confidence limits of one of `count` estimates."""
        return bonferroni_limits(estimate["value"], estimate["low"], estimate["high"], self.request.confidence, count)


def finding(code: str, message: str, *path: str | int, within: str = "") -> Finding:
    """`within` is a pointer that goes on from the path."""
    return {"code": code, "message": message[:1].upper() + message[1:], "pointer": pointer(path) + within}
