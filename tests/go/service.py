"""Runs examples/go/classify on loopback, and works out what it should answer."""

import http.client
import io
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps


class Service:
    def __init__(self, program, model, *flags):
        command = [program, "-model", model, "-port", "0", *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split("http://")[1].strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=300)

    def classify(self, body, connection=None):
        connection = connection or self.connect()
        connection.request("POST", "/classify", body)
        response = connection.getresponse()
        return response.status, json.load(response)

    def usage(self):
        """Resident megabytes, and threads."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        fields = dict(line.split(":", 1) for line in lines)
        return int(fields["VmRSS"].split()[0]) >> 10, int(fields["Threads"])


def picture(seed, size=(320, 240)):
    coarse = np.random.default_rng(seed).integers(0, 256, (4, 5, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def expected_probabilities(model, file):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGBA")
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None, :3] / 255
    cut = max(min(image.size) * 224 // 256, 1)
    top, left = (image.height - cut) // 2, (image.width - cut) // 2
    centre = pixels[..., top : top + cut, left : left + cut]
    scaled = torch.nn.functional.interpolate(centre, 224, mode="bilinear", antialias=True)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    with torch.no_grad():
        return model((scaled - mean) / deviation)[0].softmax(0)


def require_right(model, file, answer, tolerance):
    status, body = answer
    assert status == 200, body
    expected = expected_probabilities(model, file)
    found = [item["probability"] for item in body["predictions"]]
    of_those_classes = [expected[item["class"]].item() for item in body["predictions"]]
    assert found == pytest.approx(of_those_classes, abs=tolerance)
    assert found == pytest.approx(expected.topk(5).values.tolist(), abs=tolerance)


def require_steady_under_load(service, files, seconds, clients=200):
    """Each answer must equal the one that its file got from the idle service."""
    answers = [service.classify(file) for file in files]
    assert len({str(answer) for answer in answers}) == len(files)
    end = time.monotonic() + seconds

    def client(number):
        connection, count = service.connect(), 0
        while count == 0 or time.monotonic() < end:
            choice = (number + count) % len(files)
            assert service.classify(files[choice], connection) == answers[choice]
            count += 1
        return count

    with ThreadPoolExecutor(clients) as pool:
        counts = pool.map(client, range(clients))
        samples = []
        for _ in range(12):
            time.sleep(seconds / 12)
            samples.append(service.usage())
        print(f"{sum(counts)} right answers; megabytes and threads: {samples}")
    early, late = (np.max(part, axis=0) for part in (samples[:6], samples[6:]))
    assert late[0] <= early[0] + 64
    assert late[1] <= early[1] + 4
