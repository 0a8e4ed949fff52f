import pytest
from harness.errors import fails


def test_loading_and_starting_leave_the_process_alone(run):
    assert run("hosts", "load") == ""


def test_an_idle_process_gives_its_memory_back_and_keeps_no_thread(run):
    assert run("hosts", "go_idle") == ""


def test_a_warning_on_a_worker_thread_is_not_printed(run):
    assert "raised on a worker" in run("hosts", "warn_on_a_worker")
    assert run("hosts", "start_then_warn_on_a_worker") == ""


def test_the_library_works_after_memory_has_run_out(run):
    assert run("hosts", "run_out_of_memory") == ""


@pytest.mark.parametrize("tuned", [False, True])
def test_a_tensor_larger_than_the_machine_is_an_out_of_memory_error(lib, tuned):
    lib.runtime_set_tuned(tuned)
    with fails("out_of_memory", "out of memory"):
        lib.zeros([2**45])
    assert lib.item(lib.sum(lib.ones([5]))) == 5
