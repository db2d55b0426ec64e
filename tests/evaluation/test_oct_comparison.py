from coronaria.evaluation.oct_comparison import (
    CASCADE,
    SINGLE,
    Comparison,
    FrameScore,
    RunScores,
    pool_folds,
    write_comparison,
)
from coronaria.results.stored import read_record


def test_folds_keep_their_patients_apart_without_naming_them(tmp_path):
    folders = [tmp_path / "1", tmp_path / "2"]
    for folder, patient in zip(folders, ("Ada Byron", "Max Planck"), strict=True):
        frames = (FrameScore(patient, None, {"lumen": (1, 2, 2)}),)
        write_comparison(folder, [RunScores(run, 1, frames) for run in (CASCADE[0], SINGLE)])
        assert patient not in (folder / "comparison.json").read_text(encoding="utf-8")
    pool_folds(folders, tmp_path)
    assert read_record(tmp_path / "comparison-of-folds.json", Comparison).patients == 2
