"""Codes from DICOM PS3.16, and our own where it has none."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from coronaria.results.oct import CAP, LIPID, LUMEN, VASA

OWN_SCHEME = "99CORONARIA"


def own(value: str, meaning: str) -> Code:
    return Code(value, OWN_SCHEME, meaning)


CORONARY_ARTERY: Code = codes.SCT.CoronaryArtery
ARTERIES: dict[str | None, Code] = {
    "LM": codes.SCT.LeftMainCoronaryArtery,
    "LAD": codes.SCT.LeftAnteriorDescendingCoronaryArtery,
    "LCX": codes.SCT.CircumflexCoronaryArtery,
    "RCA": codes.SCT.RightCoronaryArtery,
}

PROCEDURES: dict[str, Code] = {
    "angio": codes.SCT.CoronaryAngiography,
    "oct": codes.DCM.IntravascularOpticalCoherenceTomography,
    "ct": Code("25045-6", "LN", "CT unspecified body region"),
}

_ANATOMY, _DISEASE = codes.SCT.AnatomicalStructure, codes.SCT.MorphologicallyAbnormalStructure
STRUCTURES: dict[str, tuple[Code, Code]] = {
    "vessel": (_ANATOMY, CORONARY_ARTERY),
    LUMEN: (_ANATOMY, codes.SCT.LumenOfBloodVessel),
    "stenosis": (_DISEASE, codes.SCT.Stenosis),
    "plaque": (_DISEASE, codes.SCT.Plaque),
    CAP: (_DISEASE, own("CAP", "Fibrous cap")),
    LIPID: (_DISEASE, codes.DCM.NecroticLipidicPlaque),
    VASA: (_ANATOMY, own("VASA", "Vasa vasorum")),
}
"""The category and the type of each kind of segment."""

UNITS = {
    name: Code(value, "UCUM", meaning)
    for name, value, meaning in (
        ("percent", "%", "percent"),
        ("mm", "mm", "millimeter"),
        ("mm2", "mm2", "square millimeter"),
        ("um", "um", "micrometer"),
        ("deg", "deg", "degree"),
        ("px", "{pixels}", "pixels"),
        ("px2", "{pixels2}", "square pixels"),
        ("deg_mm", "deg.mm", "degree millimeter"),
    )
}

_DIAMETER, _AREA = codes.SCT.VesselLumenDiameter, codes.SCT.VesselLumenCrossSectionalArea
_MINIMAL_AREA = (_AREA, codes.SCT.Minimum)
QUANTITIES: dict[str, tuple[Code, Code | None]] = {
    "diameter_stenosis": (codes.SCT.LumenDiameterStenosis, None),
    "area_stenosis": (codes.SCT.LumenAreaStenosis, None),
    "minimal_diameter": (_DIAMETER, codes.SCT.Minimum),
    "reference_diameter": (own("REFDIAMETER", "Reference lumen diameter"), None),
    "length": (codes.SCT.StenoticLesionLength, None),
    "minimal_area": _MINIMAL_AREA,
    "minimal_lumen_area": _MINIMAL_AREA,
    "reference_area": (own("REFAREA", "Reference lumen area"), None),
    "maximal_lipid_arc": (own("LIPIDARC", "Lipid arc"), codes.SCT.Maximum),
    "lipid_length": (own("LIPIDLENGTH", "Lipid length"), None),
    "lipid_index": (own("LIPIDINDEX", "Lipid index"), None),
    "minimal_cap": (own("CAPTHICKNESS", "Fibrous cap thickness"), codes.SCT.Minimum),
    "measured_length": (codes.DCM.LengthLuminalSegment, None),
    "analysed_length": (codes.DCM.LengthLuminalSegment, None),
    "calcium": (own("CALCIUM", "Share of the vessel above the calcium threshold"), None),
}
"""The concept and any derivation of a result's field, by its name less its unit."""
