import re

from harness.data import api


def test_every_function_refuses_each_bad_argument_by_name(run):
    summary = re.search(r"(\d+) functions, (\d+) calls, 0 failed", run("argument_sweep"))
    functions, calls = map(int, summary.groups())
    assert functions == len(api()["functions"])
    assert calls > 20 * functions
