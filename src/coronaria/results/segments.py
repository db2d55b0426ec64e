"""The SYNTAX segments, in the order of ARCADE's category ids."""

from typing import NamedTuple

UNNAMED = "unnamed"


class Segment(NamedTuple):
    id: int
    name: str
    artery: str
    description: str
    parents: tuple[str, ...]
    """The segments from which it can continue or branch."""


# Names and parents follow Sianos et al., EuroIntervention 1:219 (2005).
SEGMENTS = (
    Segment(1, "1", "RCA", "proximal RCA", ()),
    Segment(2, "2", "RCA", "mid RCA", ("1",)),
    Segment(3, "3", "RCA", "distal RCA", ("2",)),
    Segment(4, "4", "RCA", "right posterior descending", ("3",)),
    Segment(5, "5", "LM", "left main", ()),
    Segment(6, "6", "LAD", "proximal LAD", ("5",)),
    Segment(7, "7", "LAD", "mid LAD", ("6",)),
    Segment(8, "8", "LAD", "apical LAD", ("7",)),
    Segment(9, "9", "LAD", "first diagonal", ("6", "7")),
    Segment(10, "9a", "LAD", "additional first diagonal", ("6", "7", "9")),
    Segment(11, "10", "LAD", "second diagonal", ("7", "8")),
    Segment(12, "10a", "LAD", "additional second diagonal", ("7", "8", "10")),
    Segment(13, "11", "LCX", "proximal circumflex", ("5",)),
    Segment(14, "12", "LCX", "intermediate", ("5", "11")),
    Segment(15, "12a", "LCX", "first obtuse marginal", ("11", "13")),
    Segment(16, "13", "LCX", "distal circumflex", ("11",)),
    Segment(17, "14", "LCX", "left posterolateral", ("13",)),
    Segment(18, "14a", "LCX", "second left posterolateral", ("13", "14")),
    Segment(19, "15", "LCX", "left posterior descending", ("13",)),
    Segment(20, "16", "RCA", "right posterolateral", ("3",)),
    Segment(21, "16a", "RCA", "first right posterolateral branch", ("16",)),
    Segment(22, "16b", "RCA", "second right posterolateral branch", ("16",)),
    Segment(23, "16c", "RCA", "third right posterolateral branch", ("16",)),
    Segment(24, "12b", "LCX", "second obtuse marginal", ("11", "13")),
    Segment(25, "14b", "LCX", "third left posterolateral", ("13", "14", "14a")),
)
SEGMENTS_BY_NAME = {segment.name: segment for segment in SEGMENTS}
STENOSIS_CATEGORY_ID = 26
