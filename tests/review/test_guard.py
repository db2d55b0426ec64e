import httpx
import pytest
from reviewing import case_of, serving

from coronaria.errors import UsageError
from coronaria.review.server import serve


@pytest.fixture(scope="module")
def client(analysed):
    with serving(analysed) as (address, _):
        root, token = address.split("?token=")
        with httpx.Client(base_url=root, params={"token": token}, trust_env=False, timeout=60) as client:
            yield client


def test_the_first_line_is_a_loopback_address_whose_page_fetches_nothing(client):
    page = client.get("/")
    assert client.base_url.host == "127.0.0.1"
    assert "default-src &#39;none&#39;" in page.text
    assert page.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("path", ["/", "/api/worklist", "/api/cases/x/frames/1"])
@pytest.mark.parametrize("token", ["", "wrong", "é"])
def test_nothing_is_served_without_the_token(client, path, token):
    assert client.get(path, params={"token": token}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.invalid"},
        {"host": "127.0.0.1.other.invalid"},
        {"origin": "http://other.invalid"},
        {"origin": "http://127.0.0.1"},
        {"origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(client, headers):
    assert client.get("/api/worklist", headers=headers).status_code == 403


def test_no_file_is_served_by_its_name(client, analysed):
    name = case_of(analysed, "angio").name
    for path in ("/cases.csv", f"/{name}/result.json", f"/api/cases/{name}", "/api/cases/..%2Fscans"):
        assert client.get(path).status_code == 404


def test_bad_requests_get_a_message(client, analysed):
    case = f"/api/cases/{case_of(analysed, 'angio').id}"
    assert client.get(f"{case}/frames/0").json() == {"message": "the scan has no frame 0"}
    assert client.post(f"{case}/actions", content=b"{").status_code == 400
    assert client.post(f"{case}/actions", json={"revision": "", "action": {"kind": "x"}}).status_code == 400
    assert client.post(f"{case}/actions", content=bytes(2**20 + 1)).status_code == 413


def test_a_folder_without_results_and_a_taken_port_are_wrong_calls(tmp_path, client):
    with pytest.raises(UsageError, match="no results here"):
        serve(tmp_path, browser=False, reader="AB")
    with pytest.raises(UsageError, match="cannot be used"):
        serve(tmp_path, port=client.base_url.port, browser=False, reader="AB")
