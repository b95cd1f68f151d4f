import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import sys
from core.supervision import start_supervised

start_supervised(lambda: {work}, "sweeper").join()
print("still running")
"""


def run(work):
    return subprocess.run(
        [sys.executable, "-c", PROGRAM.format(work=work)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


@pytest.mark.parametrize(
    ("work", "error"), [("int('x')", "ValueError"), ("sys.exit(0)", "SystemExit")]
)
def test_a_thread_that_raises_ends_its_process_and_says_why(work, error):
    ended = run(work)

    assert (ended.returncode, ended.stdout) == (1, "")
    assert "The thread sweeper failed" in ended.stderr
    assert error in ended.stderr


def test_a_thread_that_returns_leaves_its_process_running():
    ended = run("None")

    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "still running\n", "")
