import asyncio
import csv
import io
import json
import mimetypes

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from leafkey.networks import weights
from leafkey.networks.dinov2 import DINOV2
from leafkey.training.model_file import built_in_model, built_in_path
from leafkey.web.app import create_app
from leafkey.web.guard import Access
from tests.leaves import OAK, drawn


def client(**access):
    return TestClient(create_app(built_in_model("shape"), Access(**access)), base_url="http://127.0.0.1:8765")


def photo_with_position():
    exif, stream = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 30.0, 0.0), 3: "W", 4: (0.0, 15.0, 0.0)})
    Image.fromarray(drawn(OAK)[0]).save(stream, "JPEG", exif=exif)
    return stream.getvalue()


UPLOAD = {"files": ("leaf.jpg", photo_with_position())}


def test_the_api_gives_the_records_of_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "leaf.jpg").write_bytes(photo_with_position())

    measured = client().post("/api/measure", files=UPLOAD, data={"dpi": 200}).json()
    assert measured["records"] == cli("measure", "leaf.jpg", "--dpi", 200, "--format", "json").records
    identified = client().post("/api/identify", files=UPLOAD).json()
    assert (
        identified["records"]
        == cli("identify", "leaf.jpg", "--model", built_in_path("shape"), "--format", "json").records
    )


@pytest.mark.parametrize(("ticked", "position"), [(False, ("", "")), (True, ("51.5", "-0.25"))])
def test_the_position_goes_into_an_observation_only_when_asked_for(ticked, position):
    (row,) = csv.DictReader(
        io.StringIO(client().post("/api/observation", files=UPLOAD, data={"location": ticked}).text)
    )
    assert (row["decimalLatitude"], row["decimalLongitude"]) == position
    assert row["basisOfRecord"] == "MachineObservation"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8765", "Origin": "http://localhost:8765"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example:8765"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(headers, status):
    assert client().post("/api/table", json=[], headers=headers).status_code == status


def test_a_shared_page_needs_its_token():
    shared = client(token="secret")
    assert [shared.get(path).status_code for path in ("/", "/api/species", "/static/main.js", "/?token=é")] == [401] * 4
    assert shared.get("/api/status", headers={"Authorization": "Bearer secret"}).status_code == 200
    assert shared.get("/?token=secret").url.query == b""
    assert shared.get("/api/species").status_code == 200


def test_large_uploads_are_refused_with_or_without_a_stated_length():
    limited = client(max_upload_mb=1)
    stated = limited.post("/api/measure", files={"files": ("a.jpg", bytes(2_000_000))})
    streamed = limited.post(
        "/api/table", content=iter([b" " * 2_000_000]), headers={"Content-Type": "application/json"}
    )
    assert [(reply.status_code, "1 MB" in reply.json()["detail"]) for reply in (stated, streamed)] == [(413, True)] * 2


def test_too_much_work_is_refused_and_finished_work_frees_its_place():
    assert client(max_in_progress=0).post("/api/table", json=[]).status_code == 503
    one_place = client(max_in_progress=1)
    assert [one_place.post("/api/measure").status_code for _ in range(2)] == [422, 422]


@pytest.mark.parametrize(
    "fields",
    [
        {"points": "[[1]]"},
        {"points": json.dumps([None, None])},
        {"points": "[[NaN, 1]]"},
        {"top": 0},
        {"near": "north"},
    ],
)
def test_bad_fields_are_refused(fields):
    assert client().post("/api/identify", files=UPLOAD, data=fields).status_code == 422


@pytest.mark.parametrize("body", ["[NaN]", '[{"leaf": 1}, Infinity]', '["\\ud800"]', "{"])
def test_a_body_that_is_no_table_is_refused(body):
    assert client().post("/api/table", content=body, headers={"Content-Type": "application/json"}).status_code == 422


def test_stalled_uploads_keep_nobody_out_and_are_dropped():
    app = create_app(built_in_model("shape"), Access(stall_seconds=0.5))

    async def status(stalls):
        sent = []

        async def receive():
            await asyncio.sleep(3600 * stalls)
            return {"type": "http.request", "body": b"[]"}

        async def send(message):
            sent.append(message)

        headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
        await app(
            {"type": "http", "method": "POST", "path": "/api/table", "query_string": b"", "headers": headers},
            receive,
            send,
        )
        return sent[0]["status"]

    async def all_at_once():
        return await asyncio.gather(*map(status, [True] * 20 + [False]))

    assert asyncio.run(all_at_once()) == [408] * 20 + [200]


def test_scripts_keep_their_type_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    assert client().get("/static/main.js").headers["content-type"].startswith("text/javascript")


def test_a_failed_download_is_tried_once_and_a_running_server_takes_up_fetched_weights(networks, monkeypatch, tmp_path):
    fetched, attempts = weights.DINOV2.path, []

    def no_connection():
        attempts.append(1)
        raise OSError

    monkeypatch.setattr("huggingface_hub.get_session", no_connection)
    monkeypatch.setattr(DINOV2, "_session", None)
    monkeypatch.setenv("LEAFKEY_WEIGHTS", str(tmp_path))
    monkeypatch.delenv("LEAFKEY_OFFLINE")
    server = TestClient(create_app(None, Access()), base_url="http://127.0.0.1:8765")

    def method():
        return server.post("/api/identify", files=UPLOAD).json()["records"][0]["method"]

    assert (method(), method(), attempts) == ("shape", "shape", [1])
    weights.DINOV2.path.parent.mkdir(exist_ok=True)
    weights.DINOV2.path.symlink_to(fetched)
    assert method() == "fused"
