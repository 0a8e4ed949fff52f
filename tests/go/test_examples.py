import signal
import struct
import subprocess
import time
import zlib

import pytest
import torch
from go.service import Service, picture, require_right, require_steady_under_load, saved
from harness.data import ROOT
from harness.digits import require_same_data_parallel_training_as_c, require_same_training_as_c
from PIL import Image
from torch import nn


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    subprocess.run(["go", "-C", ROOT / "examples/go", "build", "-o", folder, "./..."], check=True)
    return folder


@pytest.fixture(scope="module")
def model(programs):
    torch.manual_seed(0)
    layers = nn.AvgPool2d(16), nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(576, 10)
    network = nn.Sequential(*layers).eval()
    nn.init.normal_(network[-1].weight, std=0.1)
    exported = torch.export.export(network, (torch.zeros(1, 3, 224, 224),))
    torch.export.save(exported, programs / "model.pt2")
    return network


@pytest.fixture
def start(programs, model):
    return lambda *flags: Service(programs / "classify", programs / "model.pt2", *flags)


@pytest.fixture(scope="module")
def service(programs, model):
    with Service(programs / "classify", programs / "model.pt2", "-max-body", "200000") as started:
        yield started


def test_digits_trains_as_c_does(programs, tmp_path):
    require_same_training_as_c([programs / "digits"], tmp_path)


def test_digits_trains_on_two_processes_as_c_does(programs, tmp_path):
    require_same_data_parallel_training_as_c([programs / "digits"], tmp_path)


@pytest.mark.parametrize("size", [(320, 240), (1, 1), (3, 2000)])
@pytest.mark.parametrize("mode", ["RGB", "L", "P", "RGBA"])
def test_png(service, model, mode, size):
    image = picture(0, size).convert(mode)
    if mode == "RGBA":
        image.putalpha(picture(1, size).convert("L"))
    file = saved(image, "PNG")
    require_right(model, file, service.classify(file), 5e-3 if mode == "RGBA" else 1e-5)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_is_turned_upright(service, model, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(picture(2), "JPEG", exif=exif, progressive=orientation % 2 == 0)
    require_right(model, file, service.classify(file), 5e-3)


def png_that_claims(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + chunk + struct.pack(">I", zlib.crc32(chunk))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 415, "not a JPEG or PNG"),
        (saved(picture(0), "GIF"), 415, "not a JPEG or PNG"),
        (saved(picture(0), "PNG")[:1000], 400, "damaged"),
        (saved(picture(0), "JPEG")[:1000], 400, "damaged"),
        (bytes(200_001), 413, "over 200000 bytes"),
        (png_that_claims(30_000, 30_000), 422, "30000x30000"),
    ],
    ids=["empty", "gif", "cut png", "cut jpeg", "large body", "large image"],
)
def test_a_bad_request_is_told_why(service, body, status, words):
    found, answer = service.classify(body)
    assert found == status
    assert words in answer["error"]


def begin_request(service, file):
    """Returns once the service has admitted a request, and is waiting for its body."""
    connection = service.connect()
    headers = {"Content-Length": len(file), "Expect": "100-continue"}
    connection.request("POST", "/classify", headers=headers)
    assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
    return connection


def test_a_full_queue_refuses_and_a_stop_answers_what_is_in_hand(start):
    file = saved(picture(0, (8, 8)), "PNG")
    with start("-queue", "1") as service:
        connection = begin_request(service, file)
        assert service.classify(file)[0] == 429

        service.process.send_signal(signal.SIGTERM)
        with pytest.raises(ConnectionError):
            for _ in range(600):
                service.connect().connect()
                time.sleep(0.1)
        connection.send(file)
        assert connection.getresponse().status == 200
        assert service.process.wait(60) == 0


def test_labels_as_an_editor_saves_them(start, tmp_path):
    labels = tmp_path / "labels.txt"
    labels.write_text("".join(f"class {n}\r\n" for n in range(10)), encoding="utf-8-sig")
    with start("-labels", labels) as service:
        for item in service.classify(saved(picture(0), "PNG"))[1]["predictions"]:
            assert item["label"] == f"class {item['class']}"


def test_200_clients(start):
    with start() as service:
        files = [saved(picture(seed, (64, 48)), "PNG") for seed in range(4)]
        require_steady_under_load(service, files, seconds=4)
