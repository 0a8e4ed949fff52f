"""Replays samples of every operator through the typed C functions, against Python PyTorch."""

import os

# LibTorch prints the warnings that odd samples draw. It reads this as it loads.
os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
