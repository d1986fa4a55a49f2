"""What the rules read, and what they give."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocserve.endpoints.report.schema import Finding, ReportRequest
from rocserve.endpoints.report.sections import searched_pair
from rocserve.errors import pointer
from rocserve.render.wording import JsonObject, quoted


@dataclass(frozen=True)
class Report:
    request: ReportRequest
    sections: JsonObject

    @property
    def subject(self) -> str:
        """What the sections of one model are about."""
        return quoted(self.searched_pair[1]) if self.searched_pair else "the model"

    @property
    def searched_pair(self) -> list[str]:
        """The baseline, and the model that the report looks into. Empty with one model."""
        if not (compared := self.sections.get("compare")):
            return []
        names = [model["name"] for model in compared["models"]]
        return [names[at] for at in searched_pair(names, self.request.given().get("baseline"))]

    def warned(self, code: str) -> Iterator[tuple[str, JsonObject]]:
        """Each warning of this kind that is not about a segment or a period, with its section's name."""
        for name, section in self.sections.items():
            for warning in section.get("warnings", ()):
                if warning["code"] == code and not warning["pointer"].startswith(("/segments", "/periods")):
                    yield name, warning


def finding(code: str, message: str, *path: str | int, within: str = "") -> Finding:
    """`within` is a pointer that goes on from the path."""
    return {"code": code, "message": message[:1].upper() + message[1:], "pointer": pointer(path) + within}
