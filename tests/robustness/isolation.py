"""Runs calls in forked children under caps, and tells which call killed one or printed."""

import ctypes
import faulthandler
import marshal
import mmap
import os
import resource
import signal
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path

SECONDS_A_CALL = float(os.environ.get("TORCHC_SECONDS_A_CALL", "2"))
SPARE_BYTES = 256 << 20
# Not 0, so that a library which calls exit(0) is noticed.
FINISHED = 77


@dataclass(frozen=True)
class Death:
    cause: str
    note: object  # what the child last passed to `begin`
    output: str


class Isolation:
    """A fork shares the parent's warm library, so a child costs milliseconds."""

    def __init__(self):
        self.board = mmap.mmap(-1, 1 << 16)
        # Some calls write files, so the process moves in here.
        self.folder = tempfile.TemporaryDirectory()
        os.chdir(self.folder.name)
        self.output, _ = tempfile.mkstemp(dir=self.folder.name)

    def begin(self, note):
        """In the child: the next call is `note`, and its time starts now."""
        data = marshal.dumps(note)
        self.board[: len(data)] = data
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CALL)

    def end(self):
        """In the child: stops it if the call printed."""
        if os.lseek(self.output, 0, os.SEEK_CUR):
            os._exit(0)

    def check_for_leaks(self):
        """In the child: LeakSanitizer, where it is loaded, prints what has been lost."""
        signal.setitimer(signal.ITIMER_PROF, 0)
        self.end()
        check = getattr(ctypes.CDLL(None), "__lsan_do_recoverable_leak_check", None)
        if check and not check():
            # It also remarks on each thread that the parent had.
            os.ftruncate(self.output, 0)

    def last_note(self):
        return marshal.loads(self.board)

    def run(self, work):
        """None if `work` ran to its end in silence."""
        self.board[:1] = marshal.dumps(None)
        os.ftruncate(self.output, 0)
        os.lseek(self.output, 0, os.SEEK_SET)
        child = os.fork()
        if child == 0:
            self.be_child(work)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output = os.pread(self.output, 4000, 0).decode(errors="replace").strip()
        if status == FINISHED and not output:
            return None
        if status == -signal.SIGPROF:
            cause = "hang"
        elif status < 0:
            cause = signal.Signals(-status).name
        else:
            cause = "printed" if status in (0, FINISHED) else f"exit {status}"
        return Death(cause, self.last_note(), output)

    def be_child(self, work):
        try:
            faulthandler.disable()
            os.dup2(self.output, 1)
            os.dup2(self.output, 2)
            mapped = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
            resource.setrlimit(resource.RLIMIT_AS, (mapped + SPARE_BYTES,) * 2)
            resource.setrlimit(resource.RLIMIT_FSIZE, (SPARE_BYTES,) * 2)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            work()
            os._exit(FINISHED)
        except BaseException:
            os.write(2, traceback.format_exc().encode())
        finally:
            os._exit(1)
