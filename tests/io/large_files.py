"""Files past the limits of plain zip. `make test-large-files` needs 10 GB of memory and of disk."""

import numpy as np
import torch

SIZE = 2**32 + 2**20


def check_ends(big, small):
    assert (len(big), big[0], big[2**32 + 5], big[-1], small.tolist()) == (SIZE, 1, 2, 3, [0, 1, 2])


def test_over_4_gb_both_ways(lib, path):
    big = np.zeros(SIZE, np.uint8)
    big[[0, 2**32 + 5, -1]] = 1, 2, 3
    torch.save({"big": torch.from_numpy(big), "small": torch.arange(3)}, path)
    loaded = lib.io_load(str(path))
    lib.io_save(loaded, str(path), "npz")
    lib.reset()
    assert np.load(path)["small"].tolist() == [0, 1, 2]
    lib.io_save(lib.io_load(str(path)), str(path))
    check_ends(**torch.load(path, mmap=True))
    path.unlink()


def test_over_65535_entries_both_ways(lib, path):
    torch.save([torch.tensor(number) for number in range(2**16)], path)
    lib.io_save(lib.io_load(str(path)), str(path))
    assert lib.read(lib.io_load(str(path))[-1]) == 2**16 - 1
    assert torch.stack(torch.load(path)).equal(torch.arange(2**16))
