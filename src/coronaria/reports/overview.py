"""A cohort's tables and index, in one pass over its cases."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import asdict

from coronaria.files import write_whole
from coronaria.reports import rows
from coronaria.reports.index import index_page, index_row
from coronaria.reports.tables import Table
from coronaria.results.case import Case, Skipped
from coronaria.results.result import Result


def write_tables(
    out: Path, entries: Iterable[tuple[Case, Result | None]], skipped: Iterable[Skipped] = ()
) -> None:
    """Write the tables and `index.html`, holding one result at a time. A failed case has no result."""
    listed = []
    with ExitStack() as stack:

        def table(name: str, *columns: str, always: bool = True) -> Table:
            return stack.enter_context(Table(out / f"{name}.csv", columns, keep_empty=always))

        cases = table("cases", *rows.CASE_COLUMNS)
        lesions = table("lesions", *rows.LESION_COLUMNS)
        profiles = table("profiles", *rows.PROFILE_COLUMNS)
        frames = table("frames", *rows.KEYS, always=False)
        features = table("features", *rows.KEYS, always=False)
        left_out = table("skipped", "source", "reason", always=False)
        for case, result in entries:
            keys, carried = rows.keys_of(case), rows.carried_cells(case.columns)
            cases.add(rows.case_row(case, result), carried)
            listed.append(index_row(case, result))
            if result:
                profiles.add_plain(rows.profile_rows(case, result))
                for target, found in (
                    (lesions, rows.lesion_rows(result)),
                    (frames, rows.frame_rows(result)),
                    (features, result.features),
                ):
                    for row in found:
                        target.add({**keys, **row}, carried)
        for each in skipped:
            left_out.add(asdict(each))
    further = [each.path.name for each in (frames, features) if each.rows]
    write_whole(out / "index.html", index_page(listed, skipped=left_out.rows, further_tables=further))
