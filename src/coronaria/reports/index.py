"""`index.html`: every scan of a cohort, doubtful ones first. It shows paths, so it stays with the user."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from coronaria.reports.blocks import counted
from coronaria.reports.markup import joined, read_assets, tag
from coronaria.reports.page import ASSETS, Section, page
from coronaria.reports.report import REPORT, THUMBNAIL
from coronaria.reports.statement import is_firm
from coronaria.reports.triage import Triage, triage, worst_lesion
from coronaria.reports.wording import place
from coronaria.results.base import Evidence
from coronaria.results.case import Case
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.patient import patient_id
from coronaria.results.result import Result
from coronaria.results.review import is_outdated

_FIRST_PAGE = 100
_ACCEPTED_RANK = 10


class IndexRow(NamedTuple):
    rank: float
    status: str
    cells: Markup


def index_row(case: Case, result: Result | None) -> IndexRow:
    rank, finding, doubt = triage(result) if result else Triage(-1, "failed", case.error or "")
    review = result.review.state if result and result.review else ""
    if result and review == "accepted" and not is_outdated(result, case.options):
        rank += _ACCEPTED_RANK
    worst = next(iter(result.possible_occlusions), worst_lesion(result)) if result else None
    is_provisional = (
        result and result.status == "measured" and not all(map(is_firm, _evidence(result, worst)))
    )
    report = quote(f"{case.name}/{REPORT}", errors="replace") if result else None
    picture = tag("img", loading="lazy", src=quote(f"{case.name}/{THUMBNAIL}", errors="replace"), alt="")
    who = ", ".join(filter(None, (case.subject, case.visit, case.phase)))
    cells = (
        tag("td", tag("a", picture, href=report) if result else None),
        tag("td", tag("a", case.source, href=report), tag("small", case.id)),
        tag("td", tag("a", who, href=f"patients/{patient_id(case)}.html") if case.subject else None),
        tag("td", result.modality if result else ""),
        tag(
            "td",
            tag("b", finding),
            tag("small", "provisional") if is_provisional else None,
            data_key=_severity(result),
        ),
        tag("td", place(worst.segment, worst.artery) if worst else ""),
        tag("td", doubt),
        tag("td", review),
    )
    status = result.status if result else "failed"
    return IndexRow(rank, status, joined(cells))


def index_page(rows: Sequence[IndexRow], *, skipped: int) -> str:
    """Rows past the first page are hidden, so a browser lays out and fetches only those."""
    counts = Counter(row.status.replace("_", " ") for row in rows)
    body = joined(
        tag("tr", row.cells, data_status=row.status, hidden="" if number >= _FIRST_PAGE else None)
        for number, row in enumerate(sorted(rows, key=lambda row: row.rank))
    )
    left_out = tag("a", f"{counted(skipped, 'file')} skipped", href="skipped.csv") if skipped else ""
    content = read_assets([ASSETS / "index.html"]).format(rows=body, skipped=left_out, page=_FIRST_PAGE)
    return page(
        counted(len(rows), "scan"),
        [Section("", content)],
        subtitle=", ".join(f"{count} {status}" for status, count in counts.most_common()),
        assets=[ASSETS / "index.css", ASSETS / "index.js"],
    )


def _evidence(result: Result, worst: Occlusion | Lesion | None) -> tuple[Evidence | None, ...]:
    if isinstance(worst, Lesion):
        return worst.evidence.finding, worst.evidence.sizing
    return (worst.evidence if worst else result.evidence.get("lesion_finding"),)


def _severity(result: Result | None) -> str:
    if result is None or result.status != "measured":
        return "-1"
    worst = worst_lesion(result)
    return f"{100 if result.possible_occlusions else worst.diameter_stenosis_percent if worst else 0:.1f}"
