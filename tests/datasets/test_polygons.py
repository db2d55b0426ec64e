import numpy as np
import shapely
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from coronaria.datasets.polygons import outline, rectangle
from coronaria.filters.polygons import fill


def coco_fill(polygons, shape):
    flat = [polygon.ravel().tolist() for polygon in polygons]
    return coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(flat, *shape))) > 0


def test_a_rectangle_covers_its_area_and_no_rim():
    expected = np.zeros((10, 10), bool)
    expected[3:5, 2:8] = True
    assert (fill([rectangle(2, 3, 6, 2)], (10, 10)) == expected).all()


def test_a_pixel_belongs_to_a_polygon_when_its_centre_does():
    polygon = np.array([[-4.2, 3.1], [17.7, -2.3], [9.4, 8.8], [26.1, 22.9], [3.3, 17.2]])
    rows, columns = np.mgrid[:20, :24] + 0.5
    assert (fill([polygon], (20, 24)) == shapely.contains_xy(shapely.Polygon(polygon), columns, rows)).all()
    assert not fill([polygon + 100], (20, 24)).any()


@given(arrays(bool, (12, 14)))
def test_any_mask_comes_back_from_its_outline(mask):
    assert (fill(outline(mask), mask.shape) == mask).all()


def test_outlines_with_holes_are_valid_for_shapely_and_exact_for_pycocotools():
    for seed, share in enumerate((0.3, 0.5, 0.7, 0.9)):
        mask = np.random.default_rng(seed).random((30, 40)) < share
        polygons = outline(mask)
        assert all(shapely.Polygon(polygon).is_valid for polygon in polygons)
        assert (fill(polygons, mask.shape) == mask).all()
        assert (coco_fill(polygons, mask.shape) == mask).all()


def test_a_vessel_one_pixel_wide_keeps_its_area_and_the_largest_blob_comes_first():
    mask = np.zeros((60, 9), bool)
    mask[1:3, 1], mask[5:55, 4] = True, True
    assert [shapely.Polygon(polygon).area for polygon in outline(mask)] == [49.5, 1.5]
