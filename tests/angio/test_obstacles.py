import numpy as np

from coronaria.angio.obstacles import BIFURCATION, OVERLAP, Obstacles
from coronaria.lumen.path import resample, stretches
from coronaria.lumen.tree import Branch


def straight(start, end, radius, parent=None):
    points = resample(np.array([start, end], float))
    radii = np.full(len(points), float(radius))
    return Branch(points=points, radius_px=radii, parent=parent, forks=(), bridged=(), free_end=True)


def test_a_sizeable_branch_and_a_crossing_spoil_a_width_but_a_twig_does_not():
    branches = [
        straight((0, 100), (300, 100), 5),
        straight((60, 100), (60, 200), 4, parent=0),
        straight((150, 100), (150, 200), 1, parent=0),
        straight((245, 1), (245, 200), 4),
    ]
    obstacles = Obstacles(branches, {number: each.radius_px for number, each in enumerate(branches)})
    reasons, forks = obstacles.along(0)
    # Within 0.6 * 5 + 1.15 * 4 + 1 = 8.6 pixels of the other's centreline.
    found = [(each.first, each.last, each.label) for each in stretches(reasons)]
    assert found == [(52, 68, BIFURCATION), (237, 253, OVERLAP)]
    assert forks == (60,)
