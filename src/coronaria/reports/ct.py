"""What a CT scan adds to the shared report: its category, and each artery in sentences to paste."""

from collections.abc import Iterator

from coronaria.ct.arteries import is_main
from coronaria.ct.pictures import WINDOW_HU, as_shown, cross_section, pictures
from coronaria.lumen.lesions import MIN_STENOSIS_PERCENT
from coronaria.lumen.points import narrowest_point
from coronaria.reports import blocks
from coronaria.reports.markup import joined
from coronaria.reports.page import Section
from coronaria.reports.parts import Parts
from coronaria.reports.pictures import to_bytes
from coronaria.reports.shown import Shown
from coronaria.reports.statement import Statement, is_firm, sentence, stated
from coronaria.reports.tables import Row
from coronaria.reports.wording import percent, place, size
from coronaria.results.base import Evidence
from coronaria.results.ct import ArteryFindings, Plaque
from coronaria.results.findings import Lesion, Vessel
from coronaria.results.result import Result
from coronaria.results.segments import UNNAMED

_MOST_PICTURES = 8
_PLAQUE_COLUMNS = (
    *("Place", "From start", "Length", "Narrowing"),
    *("Kind", "Attenuation", "Remodelling", "Features"),
)
_THIRDS = ("proximal", "middle", "distal")


def artery_reports(result: Result) -> list[str]:
    """Return the rule-based report: a paragraph for each artery."""
    shown = as_shown(result)
    return [" ".join(_sentences(shown, artery)) for artery in result.ct.arteries] if result.ct else []


def _sentences(result: Result, artery: ArteryFindings) -> Iterator[str]:
    lumen_is_firm, wall_is_firm = is_firm(_lumen_evidence(result)), is_firm(result.evidence.get("plaque"))
    yield f"{_name(artery.artery)}{'' if lumen_is_firm else ' (provisional)'}:"
    for each in (each for each in result.possible_occlusions if each.artery == artery.artery):
        what = "Occlusion" if each.evidence == "confirmed" else "Possible occlusion, to be confirmed,"
        yield f"{what} in the {place(each.segment, each.artery)}."
    lesions = sorted(
        (each for each in result.lesions if each.artery == artery.artery),
        key=lambda each: (each.vessel, each.extent),
    )
    for lesion in lesions:
        long = f", {size(lesion.length_mm, lesion.length_px, 0)} long" if lesion.length_px else ""
        figure = percent(lesion.diameter_stenosis_percent)
        yield sentence(f"{lesion.grade} stenosis of {figure} {_where(result, lesion)}{long}")
    if not lesions and not artery.confirmed_occlusion:
        yield (
            f"No stenosis of {MIN_STENOSIS_PERCENT} % or more in the measured stretches."
            if lumen_is_firm
            else "No stenosis was marked, which does not exclude one."
        )
    if artery.unreadable:
        yield "A stretch is unreadable."
    yield from (f"A {name} is marked." for name in ("stent", "graft") if getattr(artery, name))
    if lumen_is_firm and not wall_is_firm:
        yield "Wall (provisional):"
    if artery.calcium_percent is None:
        yield "Calcium and attenuation were not measured, for lack of Hounsfield units."
    elif artery.calcium_percent:
        share = f"{artery.calcium_percent:.1f}" if artery.calcium_percent >= 0.1 else "under 0.1"
        yield f"Calcium fills {share} % of the vessel."
    elif wall_is_firm:
        yield "No calcium."
    yield from dict.fromkeys(_plaque_sentence(result, plaque, artery) for plaque in _telling_plaques(artery))
    if artery.model_plaque:
        yield "The model marks vulnerable plaque."


def _telling_plaques(artery: ArteryFindings) -> list[Plaque]:
    """Without HU, a plaque that has no feature would only repeat its stenosis."""
    return [
        each
        for each in artery.plaques
        if each.composition or each.features or each.stenosis_percent < MIN_STENOSIS_PERCENT
    ]


def _where(result: Result, lesion: Lesion) -> str:
    if lesion.segment != UNNAMED or lesion.vessel is None:
        return f"in the {place(lesion.segment, lesion.artery)}"
    vessel = result.vessels[lesion.vessel]
    narrowest = narrowest_point(lesion, vessel)
    where = _in_which_third(vessel, narrowest)
    along_mm = lesion.length_mm and result.calibration.to_mm(vessel.distance_px[narrowest])
    return f"{where}, {along_mm:.0f} mm from its start" if along_mm else where


def _in_which_third(vessel: Vessel, point: int) -> str:
    third = _THIRDS[min(2, int(3 * vessel.distance_px[point] / vessel.distance_px[-1]))]
    return f"in the {third} third of {'the traced artery' if vessel.parent is None else 'a branch'}"


def _plaque_sentence(result: Result, plaque: Plaque, artery: ArteryFindings) -> str:
    if plaque.segment != UNNAMED:
        where = f"in the {place(plaque.segment, artery.artery)}"
    elif plaque.from_start_mm is not None:
        where = f"at {plaque.from_start_mm:.0f} mm"
    else:
        where = _in_which_third(result.vessels[plaque.vessel], sum(plaque.extent) // 2)
    if not plaque.composition and not plaque.features:
        return f"Plaque {where}, narrowing it by {percent(plaque.stenosis_percent)}."
    features = f", with {' and '.join(plaque.features)}" if plaque.features else ""
    verdict = ": vulnerable" if plaque.vulnerable else ""
    return sentence(f"{plaque.composition or ''} plaque {where}{features}{verdict}".strip())


def _name(artery: str | None) -> str:
    return {"LM": "Left main", None: "Unnamed artery"}.get(artery) or str(artery)


def _lumen_evidence(result: Result) -> Evidence:
    finding, sizing = (result.evidence.get(name, "untested") for name in ("lesion_finding", "lesion_sizing"))
    return sizing if is_firm(finding) else finding


def _statements(result: Result) -> list[Statement]:
    if result.ct is None or (category := result.ct.cad_rads) is None:
        return []
    note = "For this scan's arteries alone." if category.unseen else ""
    evidence = _lumen_evidence(result)
    graded = stated(category.text_alone, evidence, note, is_negative=category.category == "0")
    if category.rests_on_plaque and is_firm(evidence) and not is_firm(result.evidence.get("plaque")):
        graded = graded._replace(
            note=f"{graded.note} What it says about plaque is still provisional.".strip()
        )
    statements = [graded]
    for artery in result.ct.arteries:
        by_rule = any(plaque.vulnerable for plaque in artery.plaques)
        if by_rule or artery.model_plaque:
            grounds = ["two of the four features"] * by_rule + ["the model"] * bool(artery.model_plaque)
            text = f"Vulnerable plaque in the {artery.artery or 'unnamed artery'}"
            statements.append(stated(text, result.evidence.get("plaque"), f"By {' and by '.join(grounds)}."))
    return statements


def _key_frames(result: Result) -> list[int]:
    """The pictures of findings and of main arteries; the review app has those of every branch."""
    frames = [each.frame for each in result.possible_occlusions] + [each.frame for each in result.lesions]
    frames += [vessel.frame for vessel in result.vessels if is_main(vessel)]
    return list(dict.fromkeys(frames))[:_MOST_PICTURES]


def _sections(shown: Shown) -> list[Section]:
    result = shown.result
    if result.ct is None:
        return []
    sections = [Section("Report by artery", joined(map(blocks.paragraph, artery_reports(result))))]
    rows = [
        (
            _name(artery.artery) if plaque.segment == UNNAMED else place(plaque.segment),
            blocks.number(plaque.from_start_mm, 0, "mm"),
            blocks.number(plaque.length_mm, 0, "mm"),
            percent(plaque.stenosis_percent),
            plaque.composition,
            blocks.number(plaque.lowest_hu, 0, "HU"),
            blocks.number(plaque.remodelling_index, 2),
            ", ".join(plaque.features) or None,
        )
        for artery in result.ct.arteries
        for plaque in _telling_plaques(artery)
    ]
    if rows:
        title = "Plaque" if is_firm(result.evidence.get("plaque")) else "Plaque, provisional"
        sections.append(Section(title, blocks.table(_PLAQUE_COLUMNS, rows)))
    cuts = [
        blocks.image(
            to_bytes(cut, shown.window),
            f"{percent(each.diameter_stenosis_percent)}, {place(each.segment, each.artery)}",
        )
        for each in result.lesions[:_MOST_PICTURES]
        if (cut := cross_section(shown.scan, shown.marks, each)) is not None
    ]
    if cuts:
        sections.append(Section("Cross-sections at the narrowest points", blocks.gallery(cuts)))
    return sections


def _case_columns(result: Result) -> Row:
    arteries = result.ct.arteries if result.ct else ()
    cells: dict[str, object] = {"cad_rads": result.cad_rads}
    for each in arteries:
        prefix = f"{each.artery.lower()}_" if each.artery else ""
        cells[f"{prefix}calcium_percent"] = each.calcium_percent
        cells[f"{prefix}vulnerable_plaques"] = sum(plaque.vulnerable for plaque in each.plaques)
        cells[f"{prefix}model_plaque"] = each.model_plaque
    return cells | {"ct_report": " ".join(artery_reports(result))}


def _lesion_columns(result: Result, index: int) -> Row:
    if result.ct is None or index >= len(result.lesions):
        return {}
    lesion = result.lesions[index]
    cells: dict[str, object] = {}
    for plaque in (plaque for artery in result.ct.arteries for plaque in artery.plaques):
        if plaque.vessel == lesion.vessel and plaque.extent[0] <= sum(lesion.extent) // 2 <= plaque.extent[1]:
            cells = {
                "plaque_composition": plaque.composition,
                "plaque_hu": plaque.lowest_hu,
                "remodelling_index": plaque.remodelling_index,
                "plaque_features": plaque.features,
            }
    for position in result.ct.lesion_positions_mm[index : index + 1]:
        cells |= dict(zip(("left_mm", "posterior_mm", "superior_mm"), position, strict=True))
    return cells


PARTS = Parts(
    pictures=pictures,
    as_shown=as_shown,
    window=lambda scan: WINDOW_HU if scan.in_hounsfield else None,
    key_frames=_key_frames,
    statements=_statements,
    sections=_sections,
    case_columns=_case_columns,
    lesion_columns=_lesion_columns,
)
