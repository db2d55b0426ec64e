"""`index.html`: every scan of a cohort, doubtful ones first. It shows paths, so it stays with the user."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from coronaria.reports.blocks import counted
from coronaria.reports.markup import joined, read_assets, tag
from coronaria.reports.page import ASSETS, Section, page
from coronaria.reports.report import REPORT, STAGES, THUMBNAIL
from coronaria.reports.statement import is_firm
from coronaria.reports.triage import Triage, is_unjudged, severity_percent, triage
from coronaria.reports.wording import is_doubted, occasion, place
from coronaria.results.case import Case
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.patient import patient_id
from coronaria.results.result import Result
from coronaria.results.review import is_outdated

_FIRST_PAGE = 100
_ACCEPTED_RANK = 10
_TABLES = ("cases.csv", "lesions.csv", "patients.csv")


class IndexRow(NamedTuple):
    rank: float
    status: str
    cells: Markup


def index_row(case: Case, result: Result | None) -> IndexRow:
    rank, finding, doubt, worst = triage(result) if result else Triage(-1, "failed", case.error or "")
    review = result.review.state if result and result.review else ""
    if result and review == "accepted" and not is_outdated(result, case.options):
        rank += _ACCEPTED_RANK
    is_provisional, severity = False, -1.0
    if result and result.status == "measured":
        is_provisional = not (_is_settled(result, worst) or is_unjudged(result))
        severity = severity_percent(result)
    report = _address(case, REPORT) if result else None
    picture = tag("img", loading="lazy", src=_address(case, THUMBNAIL), alt="")
    who = occasion(case.subject, case.visit, case.phase)
    has_stages = case.options.features and result and result.angio and result.status == "measured"
    stages = tag("a", "stages", href=_address(case, STAGES)) if has_stages else None
    cells = (
        tag("td", tag("a", picture, href=report) if result else None),
        tag("td", tag("a", case.source, href=report), tag("small", case.id, " ", stages)),
        tag("td", tag("a", who, href=f"patients/{patient_id(case)}.html") if case.subject else None),
        tag("td", result.modality if result else ""),
        tag(
            "td",
            tag("b", finding),
            tag("small", "provisional") if is_provisional else None,
            data_key=f"{severity:.1f}",
        ),
        tag("td", place(worst.segment, worst.artery) if worst else ""),
        tag("td", doubt),
        tag("td", review),
    )
    status = result.status if result else "failed"
    return IndexRow(rank, status, joined(cells))


def index_page(rows: Sequence[IndexRow], *, skipped: int, further_tables: Sequence[str] = ()) -> str:
    """Rows past the first page are hidden, so a browser lays out and fetches only those."""
    counts = Counter(row.status.replace("_", " ") for row in rows)
    body = joined(
        tag("tr", row.cells, data_status=row.status, hidden="" if number >= _FIRST_PAGE else None)
        for number, row in enumerate(sorted(rows, key=lambda row: row.rank))
    )
    left_out = tag("a", f"{counted(skipped, 'file')} skipped", href="skipped.csv") if skipped else ""
    links = joined([left_out, *(tag("a", name, href=name) for name in (*_TABLES, *further_tables))])
    content = read_assets([ASSETS / "index.html"]).format(rows=body, links=links, page=_FIRST_PAGE)
    return page(
        counted(len(rows), "scan"),
        [Section("", content)],
        subtitle=", ".join(f"{count} {status}" for status, count in counts.most_common()),
        assets=[ASSETS / "index.css", ASSETS / "index.js"],
    )


def _address(case: Case, file: str) -> str:
    return quote(f"{case.name}/{file}", errors="replace")


def _is_settled(result: Result, worst: Occlusion | Lesion | None) -> bool:
    if isinstance(worst, Lesion):
        return is_firm(worst.evidence.finding) and is_firm(worst.evidence.sizing) and not is_doubted(worst)
    return is_firm(worst.evidence if worst else result.evidence.get("lesion_finding"))
