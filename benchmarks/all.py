"""Runs every benchmark of speed and memory in turn, which takes up to two hours. The machine should be idle."""

import subprocess
import sys
from pathlib import Path

for name in (
    "commands",
    "features",
    "growth",
    "reading",
    "checking",
    "batch",
    "projections",
    "btop",
    "lstm",
    "calibration",
    "regional",
    "folsom",
    "design",
):
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
