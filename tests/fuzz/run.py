"""Runs one fuzzer: run.py NAME SECONDS. Its corpus and any finding go to build/fuzz/NAME/."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TORCHC_BUILD", TESTS.parent / "build"))

name, seconds = sys.argv[1:]
corpus = BUILD / "fuzz" / name / "corpus"
corpus.mkdir(parents=True, exist_ok=True)
sys.path.append(str(TESTS / "io"))
for number, seed in enumerate(runpy.run_path(TESTS / f"fuzz/seeds/{name}_seeds.py")["seeds"]()):
    (corpus / f"seed-{number}").write_bytes(seed)

options = [f"-max_total_time={seconds}", "-timeout=60", "-rss_limit_mb=3072", "-verbosity=0"]
options += [f"-artifact_prefix={corpus.parent}/", "-print_final_stats=1", "-print_funcs=0"]
environment = os.environ | {"OMP_NUM_THREADS": "1"}
sys.exit(subprocess.call([BUILD / f"bin/fuzz-{name}", corpus, *options], env=environment))
