import pytest
from msgspec.structs import replace

from coronaria.ct.detect import detect
from coronaria.ct.measure import measure
from coronaria.models.model import load_model
from coronaria.results.options import Options


@pytest.fixture(scope="session")
def marks_of():
    model = load_model("ct")
    return lambda scan, **options: detect(scan, model, Options(**options))


@pytest.fixture(scope="session")
def read(marks_of):
    def read(scan, *corrections, **options):
        return measure(scan, replace(marks_of(scan, **options), corrections=corrections))

    return read
