"""The shell of every page: one file that fetches nothing."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from coronaria import __version__
from coronaria.reports.markup import joined, read_assets, tag

ASSETS = Path(__file__).parent / "assets"
RESEARCH_ONLY = "For research, not diagnosis."

_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
    "img-src 'self' file: data: blob:; connect-src 'self'; script-src 'sha256-{digest}'"
)


class Section(NamedTuple):
    title: str
    """Empty for none."""
    body: Markup


def document(title: str, body: Markup, assets: Sequence[Path] = (), *, theme: str = "light") -> str:
    """Wrap a body with its style sheets and scripts. The page's policy lets no other script run."""
    styles = read_assets([ASSETS / "base.css", *(file for file in assets if file.suffix == ".css")])
    script = Markup('"use strict";\n') + read_assets(file for file in assets if file.suffix == ".js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY.format(digest=digest)),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", name="referrer", content="no-referrer"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", styles),
    )
    whole = tag("html", head, tag("body", body, tag("script", script)), lang="en", class_=theme)
    return f"<!doctype html>\n{whole}\n"


def page(title: str, sections: Iterable[Section], *, subtitle: str = "", assets: Sequence[Path] = ()) -> str:
    """Return a printable page of titled sections."""
    body = tag(
        "main",
        tag("header", tag("h1", title), tag("p", subtitle, class_="subtitle")),
        joined(tag("section", tag("h2", name) if name else None, content) for name, content in sections),
        tag("footer", f"coronaria {__version__}. {RESEARCH_ONLY}"),
    )
    return document(title, body, [ASSETS / "page.css", *assets])
