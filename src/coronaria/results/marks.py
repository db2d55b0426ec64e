"""Where things are: all that `measure` needs beside the pixels."""

from coronaria.results.angio import AngioMarks
from coronaria.results.base import Modality, Record
from coronaria.results.corrections import Correction
from coronaria.results.ct import CtMarks
from coronaria.results.oct import OctMarks
from coronaria.results.options import Options

FORMAT_VERSION = 1


class Marks(Record, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    modality: Modality
    options: Options = Options()
    reason: str | None = None
    """Why nothing can be measured, when that is so."""
    angio: AngioMarks | None = None
    oct: OctMarks | None = None
    ct: CtMarks | None = None
    corrections: tuple[Correction, ...] = ()
