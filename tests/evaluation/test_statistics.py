import numpy as np
import pandas as pd
import pingouin
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from coronaria.evaluation import statistics


@pytest.mark.parametrize("readers", [2, 5])
def test_icc_is_pingouins(readers):
    rng = np.random.default_rng(readers)
    reads = rng.uniform(20, 90, 15) + rng.normal(0, 8, (readers, 15)) + rng.normal(0, 5, (readers, 1))
    table = pd.DataFrame(reads).melt(ignore_index=False).reset_index()
    expected = pingouin.intraclass_corr(table, targets="variable", raters="index", ratings="value").iloc[1]
    found = statistics.icc(*reads)
    assert found.value == pytest.approx(expected["ICC"])
    assert [found.low, found.high] == pytest.approx(expected.iloc[-1], abs=0.006)


def test_kappa_and_auc_are_scikit_learns():
    rng = np.random.default_rng(0)
    one = rng.choice([0, 1, 3, 4], 60)
    other = np.where(rng.random(60) < 0.7, one, rng.permutation(one))
    expected = cohen_kappa_score(one, other, labels=range(5), weights="linear")
    assert statistics.kappa(one, other, weighted=True).value == pytest.approx(expected)
    assert statistics.kappa(one, other).value == pytest.approx(cohen_kappa_score(one, other))
    assert statistics.auc(one > 1, other).value == pytest.approx(roc_auc_score(one > 1, other))


def test_bland_altman_on_paper():
    found = statistics.bland_altman([11, 22, 33], [10, 20, 30])
    assert (found.bias.value, found.sd, found.upper_limit.value) == pytest.approx((2, 1, 3.96))
    assert (found.bias.high, found.lower_limit.low) == pytest.approx(
        (2 + 4.3027 / 3**0.5, 0.04 - 4.3027), abs=1e-3
    )


def test_diagnostic_figures_on_paper():
    found = statistics.diagnostic([1] * 10 + [0] * 5, [1] * 8 + [0] * 6 + [1])
    assert [each.value for each in found.values()] == pytest.approx([0.8, 0.8, 8 / 9, 4 / 6, 0.8])
    assert (found["sensitivity"].low, found["sensitivity"].high) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_copies_of_a_patients_image_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(0, 1, 100)
    alone = statistics.bootstrap(values)
    assert alone.high - alone.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    copied = statistics.bootstrap(values.repeat(9), np.arange(100).repeat(9).tolist())
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high))


@pytest.mark.filterwarnings("error")
def test_what_a_sample_cannot_define_is_none():
    undefined = (
        statistics.bootstrap([np.nan]),
        statistics.icc([1, 1, 1], [1, 1, 1]),
        statistics.kappa([2, 2], [2, 2]),
        statistics.kappa([], []),
        statistics.auc([1, 1], [0.2, 0.4]),
        statistics.correlation([1, 2, 3], [5, 5, 5]),
        statistics.diagnostic([0], [0])["sensitivity"],
    )
    assert [each.value for each in undefined] == [None] * 7
    assert statistics.bootstrap([1, 2], ["one patient"] * 2).low is None
