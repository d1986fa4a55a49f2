"""An answer as a page. An endpoint's page is the module of its name here, with a function `page(request, answer)`."""

from pathlib import Path

STYLE = Path(__file__).with_name("report.css").read_text("utf-8")
