"""Many runs in worker processes, gathered into one table of scores and one report."""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from attrs import frozen

from hydrofw.batches import attention
from hydrofw.batches.jobs import Job, plan_jobs, quoted
from hydrofw.batches.sites import ManifestSite, Site, list_sites
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.evaluation.scoring import SCORE_COLUMNS
from hydrofw.manifest.document import as_overrides, as_toml, parse, read_text
from hydrofw.manifest.training import OWN_KEYS, for_runs, read_plan
from hydrofw.runs.running import run
from hydrofw.store.batch import BATCH_FILES, Batch
from hydrofw.store.folder import open_folder
from hydrofw.store.locks import wait_for_writer
from hydrofw.workers import Failure, attempt, open_pool


@frozen(eq=False)
class Outcome:
    status: str
    """`done`, `refused` for bad input, or `failed`."""
    problem: str = ""
    seconds: float = 0.0
    scores: pd.DataFrame | None = None
    left_out: str = ""
    doubtful: str = ""
    review: attention.Review | None = None

    def remarks(self) -> list[str]:
        labelled = ("", self.problem), ("Left out: ", self.left_out), ("Doubtful: ", self.doubtful)
        return [label + text for label, text in labelled if text]


def batch(
    manifests: Path | str | Sequence[Path | str],
    over: Mapping[str, Iterable[object]] | None = None,
    out: Path | str | None = None,
    *,
    table: Path | str | None = None,
    only: Sequence[str] = (),
    overrides: Mapping[str, object] | None = None,
    reports: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    screen: Screen = SILENT,
) -> Batch:
    """Do what `hydrofw batch` does. `over` maps dotted keys to the values to try; `overrides` apply to every run.

    A run that fails stops no other: see `Batch.failures`. A second call reuses and resumes the runs of the first.
    Local workers import the calling script, which must therefore call this under `if __name__ == "__main__":`.
    """
    paths = [Path(manifests)] if isinstance(manifests, str | Path) else [Path(each) for each in manifests]
    tried = {
        key: [values] if isinstance(values, str) else [*map(as_toml, values)] for key, values in (over or {}).items()
    }
    shared = as_overrides(overrides)
    jobs = plan_jobs(paths, tried, Path(table) if table else None, partial(_sites, shared))
    root = Path(out) if out else Path("runs", f"{paths[0].stem}-batch" if len(paths) == 1 else "batch")
    work = partial(attempt, partial(_run, root.resolve() / "runs", only, shared, reports))
    with open_pool(workers, scheduler, len(jobs)) as pool, open_folder(root, BATCH_FILES) as folder:
        outcomes: dict[int, Outcome] = {}
        with screen.task(f"{len(jobs):,} runs") as progress:
            progress(0, len(jobs), "waiting for the cluster's workers" if scheduler else "")
            for at, result in pool.each(work, jobs):
                outcomes[at] = Outcome(*result) if isinstance(result, Failure) else result
                for remark in outcomes[at].remarks():
                    screen.say(f"{jobs[at].name}: {remark}")
                progress(len(outcomes), len(jobs))
        for name, content in _tables(jobs, [outcomes[at] for at in range(len(jobs))]).items():
            folder.table(name, content)
        with screen.task("drawing the report"):
            from hydrofw.report.batch import write_batch_report

            write_batch_report(Batch(root), ", ".join(dict.fromkeys(path.stem for path in paths[:5])))
    return Batch(root)


def _sites(overrides: Mapping[str, str], manifest: Path) -> Sequence[Site | None]:
    if "basins" not in parse(read_text(manifest), overrides, manifest):
        return [None]
    return list_sites(read_plan(manifest, overrides), manifest, overrides)


def _run(root: Path, only: Sequence[str], shared: Mapping[str, str], report: bool, job: Job) -> Outcome:
    started = time.perf_counter()
    manifest, overrides = _settings(job, shared)
    wait_for_writer(root / job.name)
    done = run(manifest, root / job.name, only, overrides, report=report)
    left_out, doubtful = (" ".join(done.record["quality"].get(each, ())) for each in ("left out", "doubtful"))
    return Outcome("done", "", time.perf_counter() - started, done.scores, left_out, doubtful, attention.review(done))


def _settings(job: Job, shared: Mapping[str, str]) -> tuple[Path, dict[str, object]]:
    """The manifest of a run and its overrides, with whole tables first, lest one undo what a key has set within it."""
    site, given = job.site, {**shared, **job.overrides()}
    own = {**dict.fromkeys(OWN_KEYS), "name": quoted(site.title), **site.overrides()} if site else {}
    overrides = sorted({**own, **(for_runs(given) if site else given)}.items(), key=lambda item: item[0].count("."))
    return site.manifest if isinstance(site, ManifestSite) else job.manifest, dict(overrides)


def _tables(jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> dict[str, pd.DataFrame]:
    """By file name. Rows of scores and of runs start with the run's name, its manifest and its settings."""
    labels = pd.DataFrame(map(_labels, jobs)).fillna("")
    ends = [(each.status, round(each.seconds, 1), each.problem, each.left_out, each.doubtful) for each in outcomes]
    found = {at: each.scores for at, each in enumerate(outcomes) if each.scores is not None and len(each.scores)}
    scores = pd.concat(found).droplevel(1) if found else pd.DataFrame(columns=SCORE_COLUMNS)
    reviews = {
        job.name: each.review or attention.failure(each.problem) for job, each in zip(jobs, outcomes, strict=True)
    }
    return {
        "scores.csv": labels.join(scores, how="inner"),
        "attention.csv": attention.ranked(reviews),
        "runs.csv": labels.join(pd.DataFrame(ends, columns=["status", "seconds", "problem", "left_out", "doubtful"])),
    }


def _labels(job: Job) -> dict[str, str]:
    labels = {"run": job.name, "manifest": job.manifest.stem}
    if site := job.site:
        labels |= {"region": site.region, "role": "reserved" if site.reserved else "for training", "name": site.title}
    return {**labels, **job.settings}
