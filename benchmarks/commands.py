"""Time and peak memory of each command as a whole process: after installing, and then with the caches filled."""

import tempfile
from pathlib import Path

from harness import HYDROFW, MANIFESTS, show, show_timing, timed


def command(label, *words, target=""):
    show_timing(label, timed([*HYDROFW, *words]), target)


def cold(scratch):
    empty = {"NUMBA_CACHE_DIR": str(scratch / "kernels"), "HYDROFW_CACHE": str(scratch / "basins")}
    timing = timed([*HYDROFW, "demo", scratch / "cold"], **empty)
    show_timing("demo, with nothing compiled", timing, "120 s")
    show("    its longest silence", timing.longest_silence, "s", "a few seconds")
    show_timing("demo, compiled", timed([*HYDROFW, "demo", scratch / "warm"], **empty))


def start_up():
    for word in ("--help", "plugins"):
        show_timing(f"{word}, median of 9", sorted(timed([*HYDROFW, word]) for _ in range(9))[4], "0.5 s")


def one_model(scratch):
    out, gletsch = scratch / "gletsch", MANIFESTS / "gletsch.toml"
    run = ("run", gletsch, "--only", "gdm", "--set", "forecast.weather=none", "--out")
    timed([*HYDROFW, *run, scratch / "fills the caches"])
    command("check", "check", gletsch, "--out", scratch / "check")
    for label, *words in (("ungauged", "--set", "gauges.gletsch={}"), ("gauged",)):
        no_models = "--set", "models={}", "--set", "combiners={}", "--out", scratch / label
        command(f"run, recommended on elevation bands, {label}", "run", MANIFESTS / "bands.toml", *no_models, *words)
    command("run, GDM at Gletsch, hindcasts with unknown weather", *run, out)
    command("run again, nothing changed", *run, out, target="2 s")
    command("forecast", "forecast", out, target="3 s")
    command("simulate, 40 years", "simulate", out)
    command("report", "report", out)
    command("export", "export", out, scratch / "gletsch.nc")
    warming = "scenarios.warm={temperature_change=4, years=100}"
    command("run again, adding a century of warming", *run, out, "--set", warming)
    command("run again, adding Morris's sensitivity", *run, out, "--set", "sensitivity={}")


def five_models(scratch):
    run = ("run", MANIFESTS / "sitter.toml", "--set", "forecast.weather=none", "--out", scratch / "sitter")
    command("run, five models at the Sitter, hindcasts with unknown weather", *run)
    command("run again, nothing changed", *run, target="2 s")
    command("forecast", "forecast", scratch / "sitter", target="3 s")


with tempfile.TemporaryDirectory() as folder:
    start_up()
    for part in (cold, one_model, five_models):
        part(Path(folder))
