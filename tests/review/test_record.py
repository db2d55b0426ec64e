import subprocess
import sys
from datetime import UTC, datetime

import pytest
from reviewing import act, case_of, table

import coronaria
from coronaria.errors import InputError, UsageError
from coronaria.results import corrections as kinds
from coronaria.results.review import (
    Accept,
    ChooseFrame,
    ConfirmPlaque,
    MeasureAgain,
    RejectScan,
    StartAgain,
    Undo,
    current_result,
    is_outdated,
    read_reviews,
)
from coronaria.review.desk import Desk
from coronaria.review.reading import StaleError

SCALE = kinds.CalibrateOnLength((0, 0), (100, 0), 50)


def reject_worst(desk, case):
    return act(desk, case, kinds.RejectLesion(desk.reading(case.id).result.lesions[0].position_px))


def test_the_automatic_result_is_kept_beside_who_changed_what_and_when(out, desk_of):
    case, desk, began = case_of(out, "angio"), desk_of("Zoë/../B"), datetime.now(UTC)
    automatic = (out / case.name / "result.json").read_bytes()
    act(desk, case, SCALE, Accept((1,)))
    (review,) = read_reviews(out / case.name, case.digest)
    assert (review.reader, review.state) == ("Zoë/../B", "accepted")
    assert [entry.action for entry in review.entries] == [SCALE, Accept((1,))]
    assert began <= review.entries[0].time <= review.entries[1].time
    assert review.result.calibration.mm_per_pixel == 0.5
    assert {each.evidence.sizing for each in review.result.lesions} == {"confirmed"}
    assert (out / case.name / "result.json").read_bytes() == automatic


def test_undo_steps_back_to_the_automatic_result_and_stays_in_the_record(out, desk_of):
    case, desk = case_of(out, "angio"), desk_of()
    automatic, scaled = act(desk, case), act(desk, case, SCALE)
    assert act(desk, case, RejectScan(), StartAgain()).lesions == automatic.lesions
    assert act(desk, case, Undo(), Undo()) == scaled
    assert act(desk, case, Undo()) == current_result(out / case.name, case.digest) == automatic
    assert len(desk.reading(case.id).review.entries) == 6
    with pytest.raises(InputError, match="nothing to undo"):
        act(desk, case, Undo())


@pytest.mark.parametrize("modality", ["angio", "oct", "ct"])
def test_a_rejected_scan_is_not_measurable_and_confirms_no_negative(out, desk_of, modality):
    result = act(desk_of(), case_of(out, modality), RejectScan(), Accept((1,)))
    assert (result.status, result.lesions, result.review.state) == ("not_measurable", (), "accepted")
    assert "confirmed" not in result.evidence.values()


def test_an_edit_after_accepting_needs_accepting_again(out, desk_of):
    result = act(desk_of(), case_of(out, "angio"), Accept((1,)), SCALE)
    assert result.review.state == "edited"
    assert "confirmed" not in result.evidence.values()


def test_accepting_confirms_only_what_was_on_screen_and_never_plaque(out, desk_of):
    case, desk = case_of(out, "oct"), desk_of()
    lesion, every = act(desk, case).lesions[0], tuple(range(1, 21))
    assert act(desk, case, Accept((1,))).lesions[0].evidence == lesion.evidence
    partly = act(desk, case, Accept((lesion.frame,)))
    assert partly.lesions[0].evidence.finding == "confirmed" != partly.evidence["lesion_finding"]
    wholly = act(desk, case, Accept(every))
    assert wholly.evidence["lesion_finding"] == "confirmed" != wholly.evidence["fibrous_cap"]
    with_plaque = act(desk, case, ConfirmPlaque(every))
    assert (with_plaque.evidence["fibrous_cap"], with_plaque.review.state) == ("confirmed", "accepted")


def test_two_readers_are_blind_to_each_other_and_the_first_to_accept_leads(out, desk_of):
    case, first = case_of(out, "angio"), desk_of("AB")
    automatic = act(first, case)
    reject_worst(first, case)
    second = desk_of("CD")
    assert (act(second, case), second.items[case.id].state) == (automatic, None)
    accepted = act(second, case, Accept((1,)))
    act(first, case, Accept((1,)))
    assert [review.reader for review in read_reviews(out / case.name, case.digest)] == ["CD", "AB"]
    assert current_result(out / case.name, case.digest) == accepted


def test_a_stale_desk_cannot_overwrite_a_newer_edit(out, desk_of):
    case, one, other = case_of(out, "angio"), desk_of(), desk_of()
    revision = other.reading(case.id).revision
    newer = act(one, case, SCALE)
    with pytest.raises(StaleError):
        other.act(case.id, Accept((1,)), revision)
    assert current_result(out / case.name, case.digest) == newer


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (ChooseFrame(3), "frames 1 to 2"),
        (kinds.SetLipidArc(0, 90), "does not apply"),
        (kinds.AddLesion((1e9, 0), (5, 5)), "outside the picture"),
        (kinds.AddLesion((9, 9), (50, 50), frame=2), "frame 1 is the one measured"),
        (kinds.RenameSegment((9, 9), "=1+1"), "no segment is called"),
        (kinds.CalibrateOnLength((5, 5), (5, 5), 1), "two separate points"),
    ],
)
def test_an_action_that_cannot_apply_saves_nothing(out, desk_of, action, message):
    case = case_of(out, "angio")
    with pytest.raises(InputError, match=message):
        act(desk_of(), case, action)
    assert not list((out / case.name / "reviews").iterdir())


def test_a_new_analysis_keeps_the_review_and_its_options_can_be_applied(out, desk_of):
    case, desk = case_of(out, "angio"), desk_of()
    reject_worst(desk, case)
    reviewed = act(desk, case, Accept((1,)))
    coronaria.analyze_cohort(case.files, out, frame=1, pixel_size=0.3, workers=1)
    (row,) = table(out, "cases", case)
    assert (row["review"], int(row["lesions"])) == ("accepted", len(reviewed.lesions))
    assert "options" in row["doubts"]
    again = act(desk, case, MeasureAgain())
    assert (again.calibration.mm_per_pixel, again.review.corrections) == (0.3, 1)
    assert not is_outdated(again, case_of(out, "angio").options)


def test_a_user_without_a_login_name_is_asked_for_one(tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: {}["uid"])
    with pytest.raises(UsageError, match="--reader"):
        coronaria.serve(tmp_path)


KILLED_WHILE_SAVING = """
import os, sys
from pathlib import Path
from coronaria.results.corrections import CalibrateOnLength
from coronaria.results.review import RejectScan
from coronaria.review import publishing
from coronaria.review.desk import Desk

publishing.Publisher._work = lambda _: None
desk, case = Desk(Path(sys.argv[1]), "AB"), sys.argv[2]
desk.act(case, CalibrateOnLength((0, 0), (100, 0), 50), desk.reading(case).revision)
os.fsync = lambda file: (os.ftruncate(file, 1000), os._exit(9))
desk.act(case, RejectScan(), desk.reading(case).revision)
"""


def test_a_kill_in_the_middle_of_saving_loses_no_earlier_edit_and_the_next_start_publishes_it(out):
    case = case_of(out, "angio")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, out, case.id]).returncode == 9
    assert table(out, "cases", case)[0]["mm_per_pixel"] == "0.27"
    desk = Desk(out, "AB")
    desk.publisher.close()
    assert [entry.action for entry in desk.reading(case.id).review.entries] == [SCALE]
    assert table(out, "cases", case)[0]["mm_per_pixel"] == "0.5"
    assert not desk.publisher.is_behind
