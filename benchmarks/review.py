"""How long a reader waits: from the request to the answer and its picture, on the real server."""

import subprocess
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

import coronaria
from benchmarks.timing import CORONARIA, Row
from coronaria.phantoms import angio, ct, oct
from coronaria.scans.write import write_dicom

_EDITS = 5


def run(data: Path | None) -> Iterable[Row]:
    """Each scan is opened cold, without the head start that the app gives the next one in the worklist."""
    scans = {
        "96-frame cine": angio.simulate(2, mm_per_pixel=0.27, lesions=[angio.LesionPlan(70)]).scan(frames=96),
        "270-frame pullback": oct.demo_pullback(frames=270).scan(),
        "13 CT views": ct.demo_scan(),
    }
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, scan in scans.items():
            write_dicom(folder / "scans" / f"{name}.dcm", scan)
        coronaria.analyze_cohort(folder / "scans", folder / "out")
        command = [*CORONARIA, "review", folder / "out", "--no-browser"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                root, token = server.stdout.readline().strip().split("?token=")
                with httpx.Client(
                    base_url=f"{root}api", params={"token": token}, trust_env=False, timeout=60
                ) as client:
                    rows = list(_read(client))
            finally:
                server.terminate()
    return rows


def _read(client: httpx.Client) -> Iterator[Row]:
    for item in client.get("/worklist").json()["items"]:
        name, case = Path(item["name"]).stem, f"/cases/{item['id']}"
        screen, wait_ms = _shown(client, case)
        yield Row(f"open {name}", wait_ms, "ms", at_most=500)
        client.get(f"{case}/warm").raise_for_status()
        waits = []
        for number in range(_EDITS):
            edit = {"revision": screen["revision"], "action": _edit(client, case, screen, number)}
            screen, wait_ms = _shown(client, case, edit)
            waits.append(wait_ms)
        yield Row(f"slowest of {_EDITS} edits, {name}", max(waits), "ms", at_most=200)


def _shown(client: httpx.Client, case: str, edit: object = None) -> tuple[Any, float]:
    started = time.perf_counter()
    answer = client.post(f"{case}/actions", json=edit) if edit else client.get(case)
    screen = answer.raise_for_status().json()["screen"]
    client.get(f"{case}/frames/{screen['start']}").raise_for_status()
    return screen, 1000 * (time.perf_counter() - started)


def _edit(client: httpx.Client, case: str, screen: Any, number: int) -> object:
    """Nudge a contour."""
    frame, curve = screen["start"], screen["scene"]["curves"][0]
    if section := client.get(f"{case}/frames/{frame}").json()["section"]:
        outline = [(x + 0.3, y) for x, y in section["outlines_px"]["lumen"][0]]
        return {"kind": "DrawOutline", "frame": frame, "target": "lumen", "outline_px": outline}
    edge = [(x + 0.3, y) for x, y in curve["left_px"][20 + 10 * number :][:10]]
    return {
        "kind": "MoveContour",
        "frame": curve["frame"],
        "position_px": edge[5],
        "side": "left",
        "edge_px": edge,
    }
