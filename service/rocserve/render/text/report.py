"""The findings, then the evidence for them."""

from collections.abc import Iterator

from rocserve.render.text.blocks import Block, Paragraph
from rocserve.render.text.evidence import chapters
from rocserve.render.wording import Result
from rocserve.schemas.report import ReportRequest


def blocks(request: ReportRequest, answer: Result) -> Iterator[Block]:
    numbered = [f"{number}. {each['message']}" for number, each in enumerate(answer["findings"], 1)]
    yield Paragraph("Findings", numbered or ["None."])
    for chapter in chapters(request, answer):
        if chapter.blocks:
            yield Paragraph(f"== {chapter.title} ==")
            yield from chapter.blocks
