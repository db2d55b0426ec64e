"""HTML and SVG elements in which any text stays text."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from markupsafe import Markup, escape

_VOID = frozenset({"img", "link", "meta"})


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """Build an element, escaping whatever is not already `Markup` and leaving out what is None.

    Underscores in an attribute's name become hyphens, and a last one is dropped: `class_`, `data_frame`.
    """
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    end = "" if name in _VOID else f"{joined(children)}</{name}>"
    return Markup(f"<{name}{written}>{end}")


def joined(parts: Iterable[object]) -> Markup:
    return Markup("").join(escape(part) for part in parts if part is not None)


def json_script(name: str, value: object) -> Markup:
    """Hand data to a page's script. No text in it can close the element."""
    text = msgspec.json.encode(value).decode().replace("<", "\\u003c")
    return tag("script", Markup(text), type="application/json", id=name)


def read_assets(files: Iterable[Path]) -> Markup:
    """Join the package's own style sheets, scripts or markup."""
    return Markup("\n".join(file.read_text(encoding="utf-8") for file in files))
