import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_step_prints_what_the_tutorial_shows(scoresweep):
    subprocess.run([sys.executable, ROOT / "examples" / "make_logs.py", scoresweep.folder], check=True)
    steps = re.findall(r"```sh\n(scoresweep [^`]*)```\n\n```text\n([^`]*)```", (ROOT / "docs/tutorial.md").read_text())
    variables = os.environ | {"PATH": f"{Path(scoresweep.program).parent}:{os.environ['PATH']}"}
    assert len(steps) == 5
    for command, shown in steps:
        done = subprocess.run(command, shell=True, cwd=scoresweep.folder, env=variables, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), command
        # A line of only "…" stands for any lines.
        pattern = "(?:.*\n)+".join(map(re.escape, re.split(r"^ *…\n", shown, flags=re.MULTILINE)))
        assert re.fullmatch(pattern, done.stdout), done.stdout
