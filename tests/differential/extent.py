import os


def seeds(quick, full):
    """TORCHC_DIFFERENTIAL=full chooses the long run."""
    return range(full if os.environ.get("TORCHC_DIFFERENTIAL") == "full" else quick)
