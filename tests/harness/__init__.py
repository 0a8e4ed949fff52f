"""Drives libtorchc from Python, through its exported C functions and api.json alone."""
