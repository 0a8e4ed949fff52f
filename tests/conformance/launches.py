"""What either side launches on the GPU, as tests/cuda/stand_in_runtime.cpp notes it."""

import ctypes

from conformance.cases import observe
from conformance.library import Library


def take_notes(_binding=None):
    take = ctypes.CDLL(None).stand_in_take_notes
    take.restype = ctypes.c_char_p
    return take().decode().splitlines()


class Noted:
    """A side whose operators are noted, apart from the reading of their results."""

    def __init__(self, side):
        self.side, self.notes = side, []

    def __getattr__(self, name):
        return getattr(self.side, name)

    def noting(self, function, *arguments):
        take_notes()
        result = function(*arguments)
        # A workspace is noted by its address, which differs between processes.
        self.notes += [line for line in take_notes() if "workspace" not in line]
        return result

    def call(self, *arguments):
        return self.noting(self.side.call, *arguments)

    def gradients(self, *arguments):
        return self.noting(self.side.gradients, *arguments)


def observe_launches(side, case):
    noted = Noted(side)
    return observe(noted, case), noted.notes


def replay(binding, case):
    observed = observe_launches(Library(binding), case)
    binding.reset()
    return observed
