"""The routes. A case is named by its id, so no request can name a file to be served."""

from collections.abc import Awaitable, Callable
from pathlib import Path

import msgspec
from markupsafe import Markup
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from coronaria.errors import CoronariaError, InputError
from coronaria.reports import viewer
from coronaria.reports.markup import read_assets, tag
from coronaria.reports.page import RESEARCH_ONLY, document
from coronaria.reports.wording import place
from coronaria.results.review import Action
from coronaria.review.checks import SEGMENT_NAMES
from coronaria.review.desk import Desk
from coronaria.review.guard import Guard
from coronaria.review.reading import Reading, StaleError
from coronaria.review.screen import frame_of, screen_of
from coronaria.review.sources import MovedError

ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = (
    "api",
    "worklist",
    "panel",
    "dialogs",
    "contours",
    "handles",
    "tools",
    "editor",
    "session",
    "main",
)


class _Edit(msgspec.Struct):
    revision: str
    action: Action


class _Place(msgspec.Struct):
    path: str


def make_app(desk: Desk, token: str) -> ASGIApp:
    html = review_page()

    def view(reading: Reading) -> object:
        return {"screen": screen_of(reading), "item": desk.items[reading.case.id]}

    def case(_: bytes, case_id: str) -> object:
        return view(desk.reading(case_id))

    def frame(_: bytes, case_id: str, number: int) -> object:
        reading = desk.on_screen(case_id)
        if not 1 <= number <= len(reading.shown.pictures):
            raise InputError(f"the scan has no frame {number}")
        return {**frame_of(reading, number), "revision": reading.revision}

    def warm(_: bytes, case_id: str) -> object:
        desk.on_screen(case_id).warm()
        return {}

    def edit(body: bytes, case_id: str) -> object:
        asked = msgspec.json.decode(body, type=_Edit)
        return view(desk.act(case_id, asked.action, asked.revision))

    def source(body: bytes, case_id: str) -> object:
        return view(desk.point_to(case_id, msgspec.json.decode(body, type=_Place).path))

    async def home(_: Request) -> Response:
        return HTMLResponse(html)

    async def worklist(_: Request) -> Response:
        names = [(name, place(name)) for name in SEGMENT_NAMES]
        return _json({"reader": desk.reader, "items": list(desk.items.values()), "segments": names})

    async def tables(_: Request) -> Response:
        return _json({"is_behind": desk.publisher.is_behind, "fault": desk.publisher.fault})

    routes = [
        Route("/", home),
        Route("/api/worklist", worklist),
        Route("/api/tables", tables),
        Route("/api/cases/{case_id}", _at_desk(desk, case)),
        Route("/api/cases/{case_id}/frames/{number:int}", _at_desk(desk, frame)),
        Route("/api/cases/{case_id}/warm", _at_desk(desk, warm)),
        Route("/api/cases/{case_id}/actions", _at_desk(desk, edit), methods=["POST"]),
        Route("/api/cases/{case_id}/source", _at_desk(desk, source), methods=["POST"]),
    ]
    return Guard(Starlette(routes=routes), token=token)


def review_page() -> str:
    stage = tag("svg", tag("g", class_="world"), class_="stage")
    body = read_assets([ASSETS / "app.html"]).format(
        viewer=viewer.viewer_markup(stage, Markup()), notice=RESEARCH_ONLY
    )
    assets = [*viewer.ASSETS, ASSETS / "app.css", *(ASSETS / f"{name}.js" for name in _SCRIPTS)]
    return document("coronaria review", body, assets, theme="dark")


def _at_desk(desk: Desk, work: Callable[..., object]) -> Callable[[Request], Awaitable[Response]]:
    """Run work on one case off the event loop, and turn what the reader can mend into a message."""

    def locked(body: bytes, parameters: dict[str, object]) -> Response:
        try:
            with desk.lock:
                return _json(work(body, **parameters))
        except msgspec.DecodeError as error:
            return _json({"message": f"that cannot be used: {error}"}, 400)
        except CoronariaError as error:
            return _json({"message": str(error)}, {StaleError: 409, MovedError: 410}.get(type(error), 422))
        except OSError as error:
            return _json(
                {"message": f"{error.strerror}: {error.filename or desk.out}; nothing was saved"}, 507
            )

    async def endpoint(request: Request) -> Response:
        if request.path_params["case_id"] not in desk.items:
            return _json({"message": "there is no such scan in this folder"}, 404)
        return await run_in_threadpool(locked, await request.body(), request.path_params)

    return endpoint


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
