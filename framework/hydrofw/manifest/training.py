"""A manifest of many basins, which serves `hydrofw train` and `hydrofw batch`."""

from collections.abc import Mapping
from pathlib import Path

from attrs import evolve, frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.options import option
from hydrofw.contracts.pretraining import Pretrainable
from hydrofw.contracts.protocols import LearnedModel, ProcessModel
from hydrofw.manifest.document import parse, read_text
from hydrofw.manifest.experiment import Experiment, Periods
from hydrofw.manifest.reading import plugin_files
from hydrofw.manifest.structuring import Structurer, options_of
from hydrofw.registry import discover


@frozen
class Collection:
    """Many basins: give `files`, a `folder` with `periods`, or a `manifest`."""

    files: Path | None = option("NetCDF files of many basins, or a pattern with `*`.", None)
    folder: Path | None = option("A data set such as CAMELS or Caravan, in its own layout.", None)
    periods: Periods | None = option("For the basins of the folder, or in place of the files' own.", None)
    manifest: Path | None = option("A basin's own manifest.", None)
    table: Path | None = option("A row of overrides to the manifest for each basin, as for `hydrofw batch`.", None)
    region: str = option("The name under which they are reported and held out; by default the file's.", "")

    def __attrs_post_init__(self) -> None:
        given = [name for name in ("files", "folder", "periods", "manifest", "table") if getattr(self, name)]
        if given not in (["files"], ["files", "periods"], ["folder", "periods"], ["manifest"], ["manifest", "table"]):
            found = " and ".join(given) or "nothing"
            raise InputError(f"found {found}; give files, or folder and periods, or manifest with or without table")


@frozen
class Holdout:
    """The basins that are left out of training, to measure the skill and the width of the intervals."""

    share: float | None = option("By default 15 basins, within 0.1 to 0.25.", None, minimum=0, maximum=0.9)
    regions: tuple[str, ...] = option("Regions that are left out whole.", ())
    scored: int = option("The most basins to score, since each is fine-tuned three times.", 100, minimum=0)


@frozen
class TrainingPlan:
    """One model, and the basins to train it on. Paths are relative to the manifest."""

    name: str = option("The report's title; by default the manifest's file name.", "")
    seed: int = option("The same seed and data give the same results.", 0, minimum=0, maximum=2**31 - 1)
    plugins: tuple[Path, ...] = option("Python files with plugins. Reading the manifest runs their code.", ())
    model: ProcessModel | LearnedModel = option("A model that can be trained across basins; by default `regional`.")
    basins: tuple[Collection, ...] = option("Where the basins are.")
    holdout: Holdout = option("The basins that are kept for the report.", Holdout())

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.model, Pretrainable | ProcessModel):
            raise InputError(
                "model.use: this model cannot be trained across basins; docs/reference/training.md says which can"
            )


OWN_KEYS = [key for key in options_of(TrainingPlan) if key not in options_of(Experiment)]
"""A basin's run takes all the other keys of the manifest."""


def for_runs(overrides: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in overrides.items() if key.partition(".")[0] not in OWN_KEYS}


def read_plan(path: Path, overrides: Mapping[str, str]) -> TrainingPlan:
    text = read_text(path)
    document, theirs = parse(text, overrides, path), options_of(Experiment).keys() - options_of(TrainingPlan).keys()
    written = sorted(theirs & parse(text, {}, path).keys())
    if found := [key for key in written if key in ("basin", "gauges", "forcing", "periods")]:
        raise InputError(f"{found[0]}: each basin brings its own; give [[basins]] tables in its place")
    if isinstance(model := document.setdefault("model", {}), dict):
        model.setdefault("use", "regional")
    structurer = Structurer(path.parent, discover(plugin_files(document, path)))
    plan: TrainingPlan = structurer.build(TrainingPlan, {k: v for k, v in document.items() if k not in theirs}, "")
    if written and any(each.manifest for each in plan.basins):
        raise InputError(
            f"{written[0]}: it would not reach basins with a manifest of their own; move it there, or use --set"
        )
    return evolve(plan, name=plan.name or path.stem)
