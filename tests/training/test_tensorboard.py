"""TensorBoard's own reader opens our files, and finds in them what Python's writer would put."""

import io
import resource
import time
from pathlib import Path

import pytest
import torch
from harness.errors import fails
from harness.remote import Remote
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter
from training.twin import take_warnings


def read(folder):
    return EventAccumulator(str(folder)).Reload()


@pytest.fixture
def both(lib, tmp_path):
    """Makes one call on each writer, and returns a reader of each file, ours first."""

    def write(method, *arguments, **keywords):
        writer = lib.tensorboard_SummaryWriter(str(tmp_path / "runs/ours"))
        getattr(lib, f"summary_writer_{method}")(writer, *arguments, **keywords)
        lib.summary_writer_flush(writer)
        with SummaryWriter(tmp_path / "python") as python:
            getattr(python, method.removesuffix("_Tensor"))(*arguments, **keywords)
        return read(tmp_path / "runs/ours"), read(tmp_path / "python")

    return write


@pytest.mark.parametrize(("method", "value"), [("", 0.1), ("_Tensor", torch.tensor([3]))])
def test_scalars(both, method, value):
    ours, python = both("add_scalar" + method, "loss/ü", value, 2**40, walltime=12.5)
    assert ours.Scalars("loss/ü") == python.Scalars("loss/ü") != []


@pytest.mark.parametrize("bins", [{}, {"bins": 7}])
@pytest.mark.parametrize("values", [torch.linspace(-2, 3, 999) ** 3, torch.zeros(2, 3, dtype=int)])
def test_histograms(both, values, bins):
    readers = both("add_histogram", "weights", values, 3, **bins)
    ours, python = (reader.Histograms("weights")[0].histogram_value for reader in readers)
    for field, expected in vars(python).items():
        assert getattr(ours, field) == pytest.approx(expected), field


@pytest.mark.parametrize(
    ("dataformats", "shape"),
    [
        ("CHW", (3, 5, 7)),
        ("HWC", (5, 7, 4)),
        ("HW", (5, 7)),
        ("NCHW", (11, 1, 4, 6)),
        ("NHWC", (2, 4, 6, 3)),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.uint8])
def test_images(both, dataformats, shape, dtype):
    image = (torch.rand(shape) * (255 if dtype == torch.uint8 else 1.2)).to(dtype)
    method = "add_images" if "N" in dataformats else "add_image"
    pictures = []
    for reader in both(method, "digits", image, 1, dataformats=dataformats):
        event = reader.Images("digits")[0]
        picture = Image.open(io.BytesIO(event.encoded_image_string))
        pictures.append((event.width, event.height, picture.size, picture.mode, picture.tobytes()))
    assert pictures[0] == pictures[1]


def test_text(both):
    ours, python = both("add_text", "notes", "**bold** 日本語\n<b>", 4, walltime=1.0)
    tag = "notes/text_summary"
    assert ours.Tensors(tag) == python.Tensors(tag) != []
    assert ours.SummaryMetadata(tag) == python.SummaryMetadata(tag)


def test_events_survive_a_killed_process_and_a_restart_purges_the_later_ones(lib, tmp_path):
    with Remote() as doomed:
        writer = doomed.tensorboard_SummaryWriter(str(tmp_path))
        for step in range(4):
            doomed.summary_writer_add_scalar(writer, "loss", 1, step)
        doomed.process.kill()
    assert [event.step for event in read(tmp_path).Scalars("loss")] == [0, 1, 2, 3]
    time.sleep(1)  # files are ordered by their second
    lib.summary_writer_add_scalar(lib.tensorboard_SummaryWriter(str(tmp_path), 2), "loss", 5, 2)
    assert [event.value for event in read(tmp_path).Scalars("loss")] == [1, 1, 5]


def test_a_failed_write_leaves_the_file_readable(tmp_path):
    with Remote() as lib:
        writer = lib.tensorboard_SummaryWriter(str(tmp_path))
        resource.prlimit(lib.process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
        with fails("io", "cannot write .*too large"):
            lib.summary_writer_add_text(writer, "long", "x" * 2000)
        lib.summary_writer_add_scalar(writer, "loss", 2)
    assert [event.value for event in read(tmp_path).Scalars("loss")] == [2]


def test_values_that_are_not_finite_are_left_out_of_a_histogram(lib, tmp_path):
    writer = lib.tensorboard_SummaryWriter(str(tmp_path))
    lib.summary_writer_add_histogram(writer, "grads", torch.tensor([1, torch.nan, 3e30, torch.inf]))
    histogram = read(tmp_path).Histograms("grads")[0].histogram_value
    assert (histogram.num, sum(histogram.bucket)) == (2, 2)
    assert "leaves out 2 values" in take_warnings(lib)[0]


def test_bad_input_is_named(lib, tmp_path):
    writer = lib.tensorboard_SummaryWriter(str(tmp_path), filename_suffix=".a")
    path = Path(lib.summary_writer_path(writer))
    assert path.parent == tmp_path and path.suffix == ".a"
    for method, arguments, match in [
        ("scalar_Tensor", [torch.ones(2)], "one element"),
        ("histogram", [torch.ones(0)], "no finite number"),
        ("histogram", [torch.ones(2), 0, 0], "bins"),
        ("image", [torch.ones(4, 4)], "dataformats"),
        ("image", [torch.ones(28, 28, 3)], r"channels .* CHW = \[28, 28, 3\]"),
    ]:
        with fails("value", match):
            getattr(lib, f"summary_writer_add_{method}")(writer, "tag", *arguments)
    with fails("value", "slash"):
        lib.tensorboard_SummaryWriter(str(tmp_path), filename_suffix="/../x")
    with fails("io", path.name):
        lib.tensorboard_SummaryWriter(str(path))
    lib.summary_writer_close(writer)
    lib.summary_writer_close(writer)
    with fails("io", "closed"):
        lib.summary_writer_add_scalar(writer, "loss", 1)
