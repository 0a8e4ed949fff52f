"""The ends of processes and threads."""

import pytest
from threads.scenes import GNU, play

HOSTS = ["linked", "opening"]
EXITING = "the process is exiting, and LibTorch is being unloaded"


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    ("others", "exit_from"),
    [
        ("starting", "main"),
        ("training", "main"),
        ("training", "a-thread"),
        ("training", "a-hook"),
        ("training-in-a-hook", "main"),
        ("waiting-in-a-hook", "a-thread"),
        ("in-a-long-call", "main"),
    ],
)
def test_a_program_keeps_its_status_while_other_threads_are_in_calls(host, others, exit_from):
    assert play(host, "exit-beside", others, exit_from) == []


@pytest.mark.parametrize(("host", "oldest"), [("linked", "right"), ("opening", EXITING)])
def test_exit_handlers_can_call_unless_they_are_older_than_the_library(host, oldest):
    assert play(host, "exit-handlers") == ["right", "right", "right", oldest, "released"]


@pytest.mark.parametrize("host", HOSTS)
def test_an_exit_handler_can_wait_for_a_thread_that_makes_calls(host):
    assert play(host, "joined-worker") == []


@pytest.mark.parametrize("runtime", [{}, GNU], ids=["llvm", "gnu"])
@pytest.mark.parametrize("host", HOSTS)
def test_thread_destructors_can_call(host, runtime):
    assert play(host, "thread-destructors", **runtime) == ["right"] * 4


def test_a_thread_destructor_can_make_the_first_call():
    assert play("linked", "first-call") == ["right"]


def test_a_destructor_of_a_later_round_can_call_and_release():
    assert play("linked", "last-round") == ["right", "freed"]
