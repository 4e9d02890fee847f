"""A document as one self-contained HTML page."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from ecots.results.document import Document, kinds_for
from ecots.results.images import render


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("ecots.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["inline"] = lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return environment.get_template("page.html")


def html_page(document: Document) -> bytes:
    """The page, with its style and figures inside it and no script."""
    for chart in document.charts():
        render(chart, kinds_for(["html"], chart))
    return _template().render(document=document).encode()
