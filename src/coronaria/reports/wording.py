"""The words for a finding's place and size, the same on every page."""

from coronaria.lumen.lesions import grade
from coronaria.reports.blocks import number
from coronaria.results.findings import Lesion, Occlusion, Vessel
from coronaria.results.oct import OctFrame
from coronaria.results.segments import SEGMENTS_BY_NAME, UNNAMED

SIGNIFICANT_PERCENT = 50


def is_doubted(lesion: Lesion) -> bool:
    """A reader who confirms a flagged measurement has settled the doubt."""
    return bool(lesion.flags) and lesion.evidence.sizing != "confirmed"


def occasion(subject: str | None, visit: str | None, phase: str | None) -> str:
    """Such as `S17, visit 2, before`."""
    visit = f"visit {visit}" if visit and visit.isdecimal() else visit
    return ", ".join(filter(None, (subject, visit, phase)))


def place(segment: str, artery: str | None = None) -> str:
    """Such as `proximal LAD (segment 6)`."""
    if known := SEGMENTS_BY_NAME.get(segment):
        return f"{known.description} (segment {segment})"
    return (artery or "unnamed artery") if segment == UNNAMED else segment


def located(finding: Lesion | Occlusion) -> str:
    """Such as `in the mid RCA (segment 2)`, or `at frame 40` in a pullback."""
    is_named = finding.segment != UNNAMED or finding.artery
    where = f"in the {place(finding.segment, finding.artery)}" if is_named else ""
    if finding.position_px is None:
        return f"{where} at frame {finding.frame}".strip()
    return where or "in an unnamed artery"


def percent(value: float) -> str:
    """Never rounded up into the next grade: 49.6 % was not graded as 50 %, and must not read so."""
    whole = round(value)
    return f"{whole - (grade(whole) != grade(value))} %"


def size(millimetres: float | None, pixels: float | None, digits: int = 2) -> str:
    """Without a scale there are pixels, and no millimetres."""
    return number(pixels, min(digits, 1), "px") if millimetres is None else number(millimetres, digits, "mm")


def lumen_area(frame: OctFrame) -> str:
    if frame.lumen_area_mm2 is None:
        return number(frame.lumen_area_px2, 0, "px²")
    return number(frame.lumen_area_mm2, 2, "mm²")


def severity(label: str, lesion: Lesion) -> str:
    """The class that gives a lesion its colour in pictures and curves."""
    if label.startswith("T"):
        return "target"
    return "mild" if lesion.diameter_stenosis_percent < SIGNIFICANT_PERCENT else "significant"


def short_name(label: str, lesion: Lesion) -> str:
    return f"{label}: {percent(lesion.diameter_stenosis_percent)}"


def dimensions(lesion: Lesion) -> str:
    minimal = size(lesion.minimal_diameter_mm, lesion.minimal_diameter_px)
    reference = size(lesion.reference_diameter_mm, lesion.reference_diameter_px)
    length = "" if lesion.length_px is None else f", length {size(lesion.length_mm, lesion.length_px, 1)}"
    return f"minimal diameter {minimal}, reference {reference}{length}"


def vessel_title(vessel: Vessel, index: int) -> str:
    """Such as `LAD 6, 7, 8`."""
    names = list(dict.fromkeys(each.label for each in vessel.segments if each.label != UNNAMED))
    arteries = [SEGMENTS_BY_NAME[name].artery for name in names if name in SEGMENTS_BY_NAME]
    artery = vessel.artery or (arteries[-1] if arteries else "")
    if not names and (vessel.parent is not None or not artery):
        return f"{artery} branch" if artery else f"Vessel {index + 1}"
    return f"{artery} {', '.join(name for name in names if name != artery)}".strip()
