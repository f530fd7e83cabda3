"""From sections to an HTML page."""

from collections.abc import Iterable
from pathlib import Path

import jinja2

from hydrofw.report.layout import Section
from hydrofw.store.folder import SharedFolder


def write_page(path: Path, title: str, subtitle: str, sections: Iterable[Section | None]) -> None:
    SharedFolder(path.parent).text(path.name, render_page(title, subtitle, sections))


def render_page(title: str, subtitle: str, sections: Iterable[Section | None]) -> str:
    """HTML that needs no other file, no network and no script."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("hydrofw.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    page = templates.get_template("page.html")
    return page.render(title=title, subtitle=subtitle, sections=[*filter(None, sections)])
