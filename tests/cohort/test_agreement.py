import json
from datetime import UTC, datetime

import pytest

import coronaria
from coronaria.cli import main
from coronaria.errors import InputError
from coronaria.results.calibration import Calibration
from coronaria.results.case import Case
from coronaria.results.confirmation import Confirmation
from coronaria.results.ct import ArteryFindings, CadRads, CtFindings
from coronaria.results.findings import Lesion, Occlusion
from coronaria.results.result import Result
from coronaria.results.review import Accept, Entry, Review, review_path
from coronaria.results.stored import write_record

STENOSIS = "diameter_stenosis_percent"
HEADINGS = "subject,segment,stenosis_percent\n"


def lesion(segment, percent, x=0, **fields):
    return Lesion(
        diameter_stenosis_percent=percent,
        minimal_diameter_mm=3 * (1 - percent / 100),
        reference_diameter_mm=3,
        length_mm=None,
        minimal_diameter_px=4,
        reference_diameter_px=10,
        length_px=20,
        position_px=(x, 0),
        frame=1,
        segment=segment,
        artery={"1": "RCA", "2": "RCA"}.get(segment, "LAD"),
        grade="",
        score=1,
        extent=(0, 1),
        **fields,
    )


def result(*lesions, status="measured", **fields):
    return Result(modality="angio", status=status, calibration=Calibration(), lesions=lesions, **fields)


def store(out, name, found, **keys):
    case = Case(name=f"{name}-0", id=f"id{name}", source=f"disc/{name}/run.dcm", digest=name * 12, **keys)
    write_record(out / case.name / "result.json", found)
    write_record(out / case.name / "case.json", case)
    return case


def review(out, case, reader, *lesions, state="accepted"):
    entry = Entry(time=datetime.now(UTC), action=Accept(frames=(1,)))
    found = result(*lesions, review=Confirmation(state=state))
    record = Review(reader=reader, digest=case.digest, entries=(entry,), bases=(), result=found)
    write_record(review_path(out / case.name, reader, case.digest), record)


def agree(out, text):
    (out / "reads.csv").write_text(text, encoding="utf-8")
    return coronaria.agree(out, out / "reads.csv").studies


@pytest.fixture
def out(tmp_path):
    store(tmp_path, "a", result(lesion("6", 60), lesion("2", 55)), subject="007")
    store(tmp_path, "b", result(lesion("6", 72), lesion("6", 95, flags=("overlap",))), subject="007")
    store(tmp_path, "c", result(lesion("7", 40)), subject="<B>")
    store(tmp_path, "d", result(status="not_measurable"), subject="C")
    return tmp_path


def test_a_readers_name_in_another_case_is_the_same_reader(out):
    (study,) = agree(out, "subject,segment,reader,stenosis\n7,6,Anna,70\n<b>,7,ANNA,45")
    assert [each.reference for each in study.comparisons] == ["Anna"]


def test_every_row_is_counted_and_a_miss_reads_nothing(out):
    rows = "7,proximal LAD,70\n<b>,7,52\n<b>,11,80\n<b>,13,10\nC,1,90\nnobody,1,50\n7,99,50\n7,1,\n"
    (study,) = agree(out, HEADINGS + rows)
    (found,) = study.comparisons
    assert found.counts == {
        "matched": 2,
        "both clear": 1,
        "missed": 1,
        "not read": 2,
        "not measurable": 1,
        "unmatched": 3,
    }
    assert sorted(line for item in study.items for line in item.lines) == [*range(2, 10)]
    assert found.quantities[STENOSIS].values == ((72, 70), (40, 52), (0, 80), (0, 10))
    assert found.quantities[STENOSIS].mean_error.value == -25
    assert found.quantities[f"{STENOSIS}_matched"].mean_absolute_error.value == 7
    at_50 = {name: each.value for name, each in found.at_cut_off[50].items()}
    assert [at_50[name] for name in ("sensitivity", "specificity", "ppv", "npv")] == [1 / 3, 1, 1, 1 / 3]
    assert (at_50["sensitivity_at_worst"], at_50["ppv_at_worst"]) == (1 / 4, 1 / 3)
    assert found.at_cut_off[70]["sensitivity"].value == 1 / 2


def test_the_command_writes_a_page_in_which_cells_stay_text(out, capsys):
    (out / "reads.csv").write_text(
        "Core lab\n\nPatient ID;Segment;Stenosis (%);Reader\n<B>;11;80,5 %;<script>\n7;6;70;<script>\n"
    )
    with pytest.raises(SystemExit) as stop:
        main(["agree", str(out), str(out / "reads.csv")])
    assert stop.value.code == 0
    assert "1 matched, 1 missed" in capsys.readouterr().out
    page = (out / "agreement.html").read_text(encoding="utf-8")
    assert "Bland-Altman" in page
    assert "&lt;B&gt;" in page
    assert page.count("<script>") == 1
    assert json.loads((out / "agreement.json").read_text())["format_version"] == 1


def test_visits_and_phases_are_never_merged(tmp_path):
    store(tmp_path, "a", result(lesion("6", 80)), subject="A", phase="pre")
    store(tmp_path, "b", result(targets=(lesion("6", 8),)), subject="A", phase="post")
    (study,) = agree(
        tmp_path, "subject,phase,segment,ds,mld\nA,before,6,75,\nA,After PCI,6,5,2.7\nA,,6,75,\n"
    )
    assert [item.outcome for item in study.items] == ["matched", "matched", "unmatched"]
    figures = study.comparisons[0].quantities
    assert figures[STENOSIS].values == ((80, 75), (8, 5))
    assert figures["minimal_diameter_mm"].mean_error.value == pytest.approx(0.06)


def test_a_row_may_name_a_file_an_artery_or_an_occlusion(out):
    store(out, "e", result(possible_occlusions=(Occlusion(position_px=(0, 0), frame=1, segment="1"),)))
    (study,) = agree(out, "file,segment,ds\nA\\RUN.DCM,RCA,50\ndisc/c,,45\ne,1,100\nrun.dcm,6,60\n")
    assert [item.found.get(STENOSIS) for item in study.items[:4]] == [55, 40, 100, None]
    assert "several files" in study.items[3].remark


def test_two_lesions_of_one_segment_pair_up_by_severity(tmp_path):
    store(tmp_path, "a", result(lesion("2", 80), lesion("2", 40)), subject="A")
    (study,) = agree(tmp_path, HEADINGS + "A,2,45\nA,2,85\nA,2,30\n")
    assert study.comparisons[0].quantities[STENOSIS].values == ((80, 85), (40, 45), (0, 30))


def test_several_readers_calcium_scores(tmp_path):
    # Four judges of six subjects, whose ICC(2,1) is 0.29 (Shrout and Fleiss, Psychol Bull 86:420, 1979).
    scores = [(9, 2, 5, 8), (6, 1, 3, 2), (8, 4, 6, 8), (7, 1, 2, 6), (10, 5, 6, 9), (6, 2, 4, 7)]
    rows = "subject,artery,reader,calcium_score\n"
    for index, own in enumerate(scores):
        sizes = {"measured_length_mm": 50, "worst_stenosis_percent": 0, "calcium_threshold_hu": 600}
        artery = ArteryFindings(artery="LAD", calcium_percent=2.5 * sum(own), **sizes)
        ct = CtFindings(
            kind="views",
            method="",
            views=1,
            in_hounsfield=True,
            arteries=(artery,),
            cad_rads=CadRads(category="1"),
        )
        store(tmp_path, str(index), result(lesion("6", 60), ct=ct), subject=f"S{index}")
        rows += "".join(f"S{index},LAD,judge {reader},{score}\n" for reader, score in enumerate(own))
    (study,) = agree(tmp_path, rows)
    assert study.icc_of_readers["calcium_score"].value == pytest.approx(0.29, abs=0.005)
    assert study.comparisons[0].quantities["calcium_score"].mean_error.value == pytest.approx(0)
    assert (len(study.comparisons), len(study.items)) == (1 + 6, 6)


def test_two_readers_reviews_are_matched_by_place(tmp_path):
    case, clean = store(tmp_path, "a", result(), subject="A"), store(tmp_path, "b", result(), subject="B")
    review(tmp_path, case, "one", lesion("6", 70, x=100), lesion("2", 55, x=300))
    review(tmp_path, case, "not finished", lesion("6", 30, x=100), state="edited")
    with pytest.raises(InputError, match="two readers"):
        coronaria.agree(tmp_path)
    review(tmp_path, case, "two", lesion("7", 64, x=108))
    for reader in ("one", "two"):
        review(tmp_path, clean, reader)
    ((found,),) = (study.comparisons for study in coronaria.agree(tmp_path).studies)
    assert (found.tested, found.reference) == ("one", "two")
    assert found.quantities[STENOSIS].values == ((70, 64), (55, 0), (0, 0))
    assert [found.counts[outcome] for outcome in ("matched", "missed", "both clear")] == [1, 1, 1]


def test_a_review_never_stands_in_for_the_automatic_result(tmp_path):
    review(tmp_path, store(tmp_path, "a", result(lesion("6", 50)), subject="A"), "one", lesion("6", 70))
    studies = agree(tmp_path, HEADINGS + "A,6,70\n")
    assert [study.comparisons[0].quantities[STENOSIS].mean_error.value for study in studies] == [-20, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADINGS + "7,6,50-69\n", "line 2: under stenosis_percent"),
        (HEADINGS + "7,6,170\n", "not from 0 to 100"),
        (HEADINGS + "7,6,0.7\n7,2,0.5\n", "fractions"),
        ("subject,segment,verdict\n7,6,bad\n", "no column holds a figure"),
        (HEADINGS, "no rows"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(out, text, message):
    with pytest.raises(InputError, match=message):
        agree(out, text)
