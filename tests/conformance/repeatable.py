"""Finds the cases that have no right answer, because PyTorch reads memory that it never wrote."""

import ctypes

from conformance.compare import differences
from conformance.stock import expect

M_PERTURB = -6  # from glibc's malloc.h


def paint_new_memory(byte=0x42):
    """Has malloc fill what it returns. The bytes used here make numbers far from zero."""
    ctypes.CDLL(None).mallopt(M_PERTURB, byte ^ 0xFF)


def is_repeatable(case, expected, by_value):
    paint_new_memory(0x47)
    again = expect(case)
    paint_new_memory()
    return not any(differences(again, expected, by_value))
