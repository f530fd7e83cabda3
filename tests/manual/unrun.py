"""All that the manual shows and no test can run, each with what is checked in its place."""

import re
import shlex
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def make(targets):
    known = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.M)
    assert set(targets.split()) <= set(known), f"the Makefile has only {known}"


def install(arguments):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for extras in re.findall(r"\[(.*?)]", arguments):
        assert set(extras.split(",")) <= set(project["optional-dependencies"]), f"there is no extra {extras}"
    assert all((ROOT / file).is_file() for file in re.findall(r"-c (\S+)", arguments))


def benchmark(script, arguments):
    source = (ROOT / script).read_text(encoding="utf-8")
    for option in re.findall(r"--[\w-]+", arguments):
        assert f'"{option}"' in source or "*sys.argv" in source, f"{script} has no option {option}"


def dask(command, arguments):
    from distributed.cli import dask_scheduler, dask_worker

    {"scheduler": dask_scheduler, "worker": dask_worker}[command].main.make_context(command, shlex.split(arguments))


def nothing():
    pass


UNRUN = {
    # They would change the environment or start this suite again. CI runs `make lint test` in a new environment.
    r"make (.+)": make,
    r"pip install (?!-e \./)(.+)": install,
    r"py(?:thon3?)? -m venv \.venv|\.venv\\Scripts\\activate|(?:source|\.) \.venv/bin/activate|pytest": nothing,
    # Minutes to hours.
    r"python (benchmarks/\w+\.py)(.*)": benchmark,
    # They never return. Their options are parsed, and the page's fixture starts a cluster in their place.
    r"dask (scheduler|worker)(.*?)&?": dask,
}


def checked(step):
    """Whether this shell line or Python block is listed above, and so only checked."""
    for pattern, check in UNRUN.items():
        if found := re.fullmatch(pattern, step):
            check(*found.groups())
            return True
    return False
