"""What only a CT scan has."""

from coronaria.results.base import Record


class CtMarks(Record, frozen=True, kw_only=True):
    pass


class CtFindings(Record, frozen=True, kw_only=True):
    pass
