"""The findings, then the evidence for them."""

from collections.abc import Iterator

from rocserve.endpoints.report.evidence import chapters
from rocserve.endpoints.report.schema import ReportRequest
from rocserve.render.text.blocks import Block, Paragraph
from rocserve.render.wording import JsonObject


def blocks(request: ReportRequest, response: JsonObject) -> Iterator[Block]:
    numbered = [f"{number}. {each['message']}" for number, each in enumerate(response["findings"], 1)]
    yield Paragraph("Findings", numbered or ["None."])
    for chapter in chapters(request, response):
        if chapter.blocks:
            yield Paragraph(f"== {chapter.title} ==")
            yield from chapter.blocks
