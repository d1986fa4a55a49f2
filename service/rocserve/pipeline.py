"""The steps from a request that has been read to its answer, for the service, the functions and the command alike."""

from dataclasses import dataclass
from typing import Any

from rocserve import formats, render
from rocserve.endpoints import ENDPOINTS, Endpoint
from rocserve.evaluation.missing import check_missing
from rocserve.formats import Parsed
from rocserve.formats.places import placing
from rocserve.lazy import lazy
from rocserve.limits import Limits
from rocserve.planning.plan import Plan, make_plan
from rocserve.planning.report import ReportPlan, plan_report
from rocserve.render.findings import with_findings
from rocserve.schemas.report import ReportRequest
from rocserve.schemas.requests import Fields, Request


@dataclass(frozen=True, eq=False)
class Job:
    """A request that has passed every check."""

    endpoint: Endpoint
    request: Fields
    plan: Plan | None
    """None where reading is all there is to do, as on /columns."""
    notes: dict[str, Any]
    """What reading adds to the answer."""

    @property
    def rows(self) -> int:
        return self.plan.rows if self.plan else int(self.notes["rows"])

    def answer(self) -> dict[str, Any]:
        """The answer, in the shape of the endpoint's response, with its arrays as numpy's. It is computed once."""
        return self._answer

    def render(self, media_type: str) -> bytes:
        is_drawn = media_type not in (render.JSON, render.TEXT)
        profile = self.endpoint.profile(self.plan) if self.plan and is_drawn else None
        return render.render_answer(self.endpoint.name, self.request, self._answer, media_type, profile)

    @lazy
    def _answer(self) -> dict[str, Any]:
        answer = self._evaluated()
        # Both reading and evaluating may have skipped columns.
        return answer | {name: note + answer[name] if name in answer else note for name, note in self.notes.items()}

    def _evaluated(self) -> dict[str, Any]:
        return self.endpoint.answer(self.plan) if self.plan else {}


@dataclass(frozen=True, eq=False)
class ReportJob(Job):
    """A report has no plan of its own, but one for each section."""

    request: ReportRequest
    plans: ReportPlan

    @property
    def rows(self) -> int:
        return max(plan.rows for plan in self.plans.sections.values())

    def _evaluated(self) -> dict[str, Any]:
        endpoints = {endpoint.name: endpoint for endpoint in ENDPOINTS}
        sections = {name: endpoints[name].answer(plan) for name, plan in self.plans.sections.items()}
        return with_findings(self.request, sections) | {"left_out": self.plans.left_out}


def prepare(endpoint: Endpoint, parsed: Parsed[Fields], limits: Limits, picture: bool = False) -> Job:
    """Plans the request. A refusal names its places as the caller knows them."""
    if not isinstance(parsed.request, Request):
        return Job(endpoint, parsed.request, None, parsed.notes)
    with placing(parsed.place):
        if isinstance(parsed.request, ReportRequest):
            plans = plan_report(parsed.request, limits, parsed.provenance)
            for section in plans.sections.values():
                check_missing(section, limits)
            return ReportJob(endpoint, parsed.request, None, parsed.notes, plans)
        plan = make_plan(parsed.request, limits, picture=picture, provenance=parsed.provenance)
        check_missing(plan, limits)
    return Job(endpoint, plan.request, plan, parsed.notes)


def read(
    endpoint: Endpoint,
    body: bytes,
    *,
    content_type: str,
    content_encoding: str,
    query_string: bytes,
    limits: Limits,
    picture: bool = False,
) -> Job:
    """Reads and plans an HTTP request."""
    parsed = formats.read(
        endpoint.request,
        body,
        content_type=content_type,
        content_encoding=content_encoding,
        query=formats.split_query(query_string),
        limits=limits,
    )
    return prepare(endpoint, parsed, limits, picture)
