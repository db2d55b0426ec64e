"""The building blocks of a section. Join them with `+`."""

import base64
from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from coronaria.arrays import ByteArray
from coronaria.reports.markup import joined, tag
from coronaria.scans.write import encode_picture

MISSING = "\N{EN DASH}"


def number(value: float | None, digits: int = 0, unit: str = "") -> str:
    return MISSING if value is None else f"{value:z.{digits}f} {unit}".rstrip()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def paragraph(text: str) -> Markup:
    return tag("p", text)


def bullets(texts: Iterable[str]) -> Markup:
    return tag("ul", joined(tag("li", text) for text in texts))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    head = tag("tr", joined(tag("th", column, scope="col") for column in columns))
    body = (tag("tr", joined(tag("td", MISSING if cell is None else cell) for cell in row)) for row in rows)
    return tag("table", tag("thead", head), tag("tbody", joined(body)))


def facts(values: Mapping[str, object]) -> Markup:
    """List names with their values, leaving out those that are None."""
    pairs = (tag("dt", name) + tag("dd", value) for name, value in values.items() if value is not None)
    return tag("dl", joined(pairs), class_="facts")


def data_address(picture: ByteArray, suffix: str = ".jpg") -> str:
    kind = {".jpg": "jpeg", ".png": "png"}[suffix]
    return f"data:image/{kind};base64,{base64.b64encode(encode_picture(picture, suffix)).decode()}"


def figure(content: Markup, caption: str = "") -> Markup:
    return tag("figure", content, tag("figcaption", caption) if caption else None)


def image(picture: ByteArray, caption: str = "") -> Markup:
    """Embed a grey or RGB picture."""
    return figure(tag("img", src=data_address(picture), alt=caption), caption)


def gallery(figures: Iterable[Markup], *, large: bool = False) -> Markup:
    return tag("div", joined(figures), class_="gallery large" if large else "gallery")
