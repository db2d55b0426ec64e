"""The cases in a results folder."""

from pathlib import Path

from msgspec.structs import replace

from coronaria.errors import InputError
from coronaria.results import review
from coronaria.results.base import Record
from coronaria.results.case import CASE_NAME, Case, Skipped
from coronaria.results.result import Result
from coronaria.results.stored import LaterFormatError, read_record
from coronaria.scans.walk import natural_key

FORMAT_VERSION = 1
ROSTER_NAME = "cohort.json"


class Roster(Record, frozen=True, kw_only=True):
    """What the case folders themselves do not say."""

    format_version: int = FORMAT_VERSION
    failed: tuple[Case, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    retired: tuple[str, ...] = ()
    """Folders whose scans have left the inputs. They are kept, but are in no table."""


def read_roster(out: Path) -> Roster:
    return read_record(out / ROSTER_NAME, Roster) if (out / ROSTER_NAME).is_file() else Roster()


def stored_cases(out: Path) -> list[Case]:
    """Return the case of every whole folder. A damaged one counts as unfinished, and is made again."""
    cases = []
    for path in out.glob(f"*/{CASE_NAME}"):
        try:
            case = read_record(path, Case)
        except LaterFormatError:
            raise
        except InputError:
            continue
        if case.name == path.parent.name:
            cases.append(case)
    return cases


def read_cases(out: Path) -> list[Case]:
    """Return the cohort in the order of its paths, failed scans too."""
    roster = read_roster(out)
    left_out = {*roster.retired, *(case.name for case in roster.failed)}
    cases = [*(case for case in stored_cases(out) if case.name not in left_out), *roster.failed]
    return sorted(cases, key=lambda case: (natural_key(case.source), case.name))


def current_result(out: Path, case: Case) -> Result | None:
    """Return the reviewed result where there is one, and None for a failed scan."""
    if case.error:
        return None
    result = review.current_result(out / case.name, case.digest)
    if review.is_outdated(result, case.options):
        doubt = "reviewed under earlier options; open it in `coronaria review` to apply the new ones"
        return replace(result, doubts=(*result.doubts, doubt))
    return result
