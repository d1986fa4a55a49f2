"""The sections as the rules of the findings, the summary and the page read them."""

from collections.abc import Mapping
from typing import Literal, get_args

from rocserve.core.arrays import Floats
from rocserve.endpoints.report.schema import Finding, ReportRequest, ReportResponse
from rocserve.endpoints.report.sections import searched_pair
from rocserve.errors import pointer
from rocserve.render import presenter
from rocserve.render.wording import quoted
from rocserve.schemas.responses import Caveat

CalibrationSection = Literal["calibration", "baseline_calibration"]
CALIBRATIONS: tuple[CalibrationSection, ...] = get_args(CalibrationSection)


class Report:
    """A request with its response, which has only its sections while the findings are being made.

    `simultaneous` has the Bonferroni-adjusted lower and upper limits that findings need, by section: of the recall of
    each class; and of the calibration slope, or with several classes of the observed rate in each bin.
    """

    def __init__(
        self, request: ReportRequest, sections: ReportResponse, simultaneous: Mapping[str, Floats] = {}
    ) -> None:
        self.request, self.sections, self.simultaneous = request, sections, simultaneous
        self.given, self.by_name = request.given(), presenter.sections(sections)
        names = [model["name"] for model in sections["compare"]["models"]] if "compare" in sections else []
        # The baseline, and the model that the sections for one model describe. Empty with one model.
        self.pair = [names[at] for at in searched_pair(names, self.given.get("baseline"))] if names else []
        self.subject = quoted(self.pair[1]) if self.pair else "the model"

    def warning(self, section: str, *codes: str) -> Caveat | None:
        """A section's first warning with one of these codes that is about all its rows."""
        listed = self.by_name[section]["warnings"] if section in self.by_name else []
        of_all = (each for each in listed if not each["pointer"].startswith(("/segments", "/periods", "/classes")))
        return next((each for each in of_all if each["code"] in codes), None)

    @property
    def has_misread_scores(self) -> bool:
        """Whether the subject's scores seem not to mean what the request says, which voids most other findings."""
        return bool(self.warning("roc", "worse_than_chance", "confidence_as_score"))

    def has_labels_as_scores(self, section: CalibrationSection = "calibration") -> bool:
        """Whether the probabilities of a section on calibration are all 0 or 1."""
        curve = calibration["curve"] if (calibration := self.sections.get(section)) else None
        return curve is not None and set(curve["mean_score"]) <= {0, 1}


def finding(code: str, message: str, *path: str | int, within: str = "") -> Finding:
    """A finding whose evidence is at `path`, or at the pointer `within` that goes on from there."""
    return {"code": code, "message": message[:1].upper() + message[1:], "pointer": pointer(path) + within}
