from dataclasses import replace

import numpy as np
import pytest

from coronaria.phantoms.angio import LesionPlan, simulate
from coronaria.phantoms.angio_projection import cast_rays


@pytest.mark.parametrize("diameter", [0.3, 2, 15])
def test_a_projected_tube_has_a_cylinders_volume(diameter):
    axis = np.linspace([20.3, 30.1], [200.3, 170.1], 500)
    hits = cast_rays(axis, np.full(500, float(diameter)), 256)
    assert hits.chords().sum() == pytest.approx(np.pi / 4 * diameter**2 * np.hypot(180, 140), rel=0.02)


def test_a_seed_gives_one_picture():
    assert (simulate(3, size=128).frame() == simulate(3, size=128).frame()).all()
    assert (simulate(3, size=128).frame() != simulate(4, size=128).frame()).mean() > 0.9


@pytest.mark.parametrize("kind", ["focal", "ostial", "bifurcation", "diffuse", "tandem"])
def test_the_truth_holds_the_planned_lesion(kind):
    truth = simulate(5, lesions=[LesionPlan(80, kind, eccentric=True)]).truth(0.3)
    x, y = np.rint(truth.lesions[0].position_px).astype(int)
    assert truth.lesions[0].percent == pytest.approx(80)
    assert truth.stenosis[y, x]
    assert truth.lumen[y - 1 : y + 2, x - 1 : x + 2].any()


def test_contrast_darkens_the_lumen_and_nothing_far_from_it():
    phantom = simulate(1, lesions=[], background=np.full((512, 512), 150))
    phantom = replace(phantom, imaging=replace(phantom.imaging, noise=0))
    darker = phantom.frame(filling=0).astype(int) - phantom.frame()
    lumen = phantom.truth().lumen
    assert np.median(darker[lumen]) > 10
    assert np.median(np.abs(darker[~lumen])) == 0


def test_an_occlusion_removes_what_lies_beyond():
    healthy, closed = (simulate(2, lesions=plans).truth() for plans in ([], [LesionPlan(100, "occlusion")]))
    assert closed.lesions[0].percent == 100
    assert closed.lumen.sum() < 0.97 * healthy.lumen.sum()
