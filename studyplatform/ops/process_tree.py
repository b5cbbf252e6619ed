"""Ends a process together with the processes that it started.

On Linux and macOS they share a process group. On Windows they share a job object.
`run` imports this module before anything is installed, so it uses the standard library alone.
"""

import contextlib
import ctypes
import os
import signal
import sys

if sys.platform == "win32":
    from ctypes import wintypes

    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION of 64-bit Windows, of which only the flags are needed."""

        _fields_ = [("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("rest", ctypes.c_byte * 124)]

    def tie_descendants_to_this_process() -> None:
        """Have Windows end every process started from now on when this one ends, however it ends."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = wintypes.HANDLE
        # This is the job's only handle, and it stays open until the process ends.
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        if not (
            kernel.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
            and kernel.AssignProcessToJobObject(job, wintypes.HANDLE(kernel.GetCurrentProcess()))
        ):
            raise ctypes.WinError(ctypes.get_last_error())

    def ask_this_process_to_stop() -> None:
        signal.raise_signal(signal.SIGTERM)  # os.kill would end it without running its handler

    def kill(pid: int) -> None:
        """End a process, and the descendants that it has tied to itself."""
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGTERM)

else:

    def tie_descendants_to_this_process() -> None:
        """Do nothing, because descendants join their parent's process group by themselves."""

    def ask_this_process_to_stop() -> None:
        os.kill(os.getpid(), signal.SIGTERM)

    def kill(pid: int) -> None:
        """End the process group that a process leads."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
