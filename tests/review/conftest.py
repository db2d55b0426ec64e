import pytest
from reviewing import analyse_phantoms, copy_of

from coronaria.review.desk import Desk


@pytest.fixture(scope="session")
def analysed(tmp_path_factory):
    return analyse_phantoms(tmp_path_factory.mktemp("phantoms"))


@pytest.fixture
def out(analysed, tmp_path):
    return copy_of(analysed, tmp_path)


@pytest.fixture
def desk_of(out, monkeypatch):
    """Opens a desk for a reader, whose edits are saved but not published."""
    monkeypatch.setattr("coronaria.review.publishing.Publisher._work", lambda _: None)
    return lambda reader="AB": Desk(out, reader)
