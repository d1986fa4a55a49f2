"""A response as a page."""

from pathlib import Path

STYLE = Path(__file__).with_name("report.css").read_text("utf-8")
