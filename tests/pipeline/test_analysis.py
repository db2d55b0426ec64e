import shutil
from importlib import import_module

import cv2
import msgspec
import numpy as np
import pytest
from archives import phantom, save

import coronaria
from coronaria.errors import InputError
from coronaria.models.card import Card
from coronaria.models.model import SHIPPED
from coronaria.pipeline.choice import looks_like_text, picture_modality, typical_frame
from coronaria.results.stored import read_record, write_record
from coronaria.scans.read import read_picture
from coronaria.scans.write import to_dataset


def test_an_array_and_its_file_give_one_result_that_shows_its_picture(tmp_path):
    path = save(tmp_path / "a.dcm", to_dataset(phantom()))
    from_file, from_array = coronaria.analyze(path), coronaria.analyze(phantom().frames[0], pixel_size=0.25)
    assert from_file.lesions == from_array.lesions != ()
    assert (from_file.source, from_file.version) == (str(path), coronaria.__version__)
    assert isinstance(from_file, coronaria.Result)
    assert "data:image/" in from_file._repr_html_()
    assert (
        msgspec.json.decode(msgspec.json.encode(from_file), type=coronaria.Result).lesions
        == from_file.lesions
    )
    assert list(tmp_path.iterdir()) == [path]


def test_the_shipped_model_supplies_what_a_users_lacks_with_its_own_evidence(tmp_path):
    own = shutil.copytree(SHIPPED / "angio", tmp_path / "own")
    card = read_record(own / "card.json", Card)
    network = card.networks[0]
    targets = tuple(target for target in network.targets if target.name == "stenosis")
    network = msgspec.structs.replace(network, targets=targets, picture_outputs=())
    evidence = {"lesion_finding": "few", "lesion_sizing": "few"}
    write_record(own / "card.json", msgspec.structs.replace(card, networks=(network,), evidence=evidence))
    result = coronaria.analyze(phantom(), model=[own, "oct"])
    assert [(use.shipped, "stenosis" in use.targets) for use in result.models] == [
        (False, True),
        (True, False),
    ]
    assert result.lesions[0].evidence.finding == "few"
    assert result.lesions[0].evidence.sizing == card.evidence.get("lesion_sizing", "untested")


def test_a_frame_that_the_scan_lacks_is_refused():
    with pytest.raises(InputError, match="no frame 2; choose one from 1 to 1"):
        coronaria.analyze(phantom(), frame=2)


@pytest.mark.parametrize("modality", ["angio", "oct", "ct"])
def test_a_phantoms_picture_tells_its_modality(modality):
    picture = typical_frame(import_module(f"coronaria.phantoms.{modality}").demo_scan())
    if modality == "ct":
        picture = np.clip((picture + 200) / 4, 0, 255).astype(np.uint8)
    assert (picture_modality(picture), looks_like_text(picture)) == (modality, False)


def test_a_real_picture_tells_its_modality(data):
    folders = {
        "angio": "formats/dca1_as_published/?.pgm",
        "oct": "formats/oct_console/*",
        "ct": "ct/pictures/*",
    }
    for modality, pattern in folders.items():
        pictures = [read_picture(path) for path in data.glob(pattern)]
        assert {(picture_modality(each), looks_like_text(each)) for each in pictures} == {(modality, False)}


def test_text_beside_an_image_is_no_screenshot_of_text():
    screen = np.zeros((600, 800), np.uint8)
    for line in range(18):
        cv2.putText(screen, f"Series {line}  CTDIvol 12.{line} mGy", (20, 30 + 30 * line), 0, 0.6, 255)
    assert looks_like_text(screen)
    assert looks_like_text(255 - screen)
    screen[100:356, 500:756] = phantom().frames[0]
    assert not looks_like_text(screen)
