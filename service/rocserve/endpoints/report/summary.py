"""The findings, then the evidence for them."""

from collections.abc import Iterator

from rocserve.endpoints.report.evidence import chapters
from rocserve.endpoints.report.record import sentences
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.render.text.blocks import Block, Paragraph


def blocks(request: ReportRequest, response: ReportResponse) -> Iterator[Block]:
    if record := sentences(request, response):
        yield Paragraph("", record, folds=True)
    numbered = [f"{number}. {each['message']}" for number, each in enumerate(response["findings"], 1)]
    yield Paragraph("Findings", numbered or ["None."], leads=True)
    for chapter in chapters(request, response):
        if chapter.blocks:
            yield Paragraph(f"== {chapter.title} ==")
            yield from chapter.blocks
