"""The manifest of `hydrofw train`."""

from collections.abc import Mapping
from pathlib import Path

from attrs import evolve, frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.options import option
from hydrofw.contracts.pretraining import Pretrainable
from hydrofw.contracts.protocols import LearnedModel, ProcessModel
from hydrofw.manifest.document import as_toml, parse, read_text
from hydrofw.manifest.experiment import Periods
from hydrofw.manifest.structuring import Structurer
from hydrofw.registry import Registry, discover


@frozen
class Collection:
    """Many basins: give `files`, a `folder` with `periods`, or a `manifest`."""

    files: Path | None = option("NetCDF files of many basins, or a pattern with `*`.", None)
    folder: Path | None = option("A data set such as CAMELS or Caravan, in its own layout.", None)
    periods: Periods | None = option("For the basins of the folder.", None)
    manifest: Path | None = option("A basin's own manifest, whose models are ignored.", None)
    table: Path | None = option("A row of overrides to the manifest for each basin, as for `hydrofw batch`.", None)
    region: str = option("The name under which they are reported and held out; by default the file's.", "")

    def __attrs_post_init__(self) -> None:
        given = [name for name in ("files", "folder", "periods", "manifest", "table") if getattr(self, name)]
        if given not in (["files"], ["folder", "periods"], ["manifest"], ["manifest", "table"]):
            found = " and ".join(given) or "nothing"
            raise InputError(f"found {found}; give files, or folder and periods, or manifest with or without table")


@frozen
class Holdout:
    """The basins that are left out of training, to measure the skill and the width of the intervals."""

    share: float = option("Of the basins, drawn by their names and the seed.", 0.1, minimum=0, maximum=0.9)
    regions: tuple[str, ...] = option("Regions that are left out whole.", ())
    scored: int = option("The most basins to score, since each is fine-tuned three times.", 100, minimum=0)


@frozen
class TrainingPlan:
    """One model, and the basins to train it on. Paths are relative to the manifest."""

    name: str = option("The report's title; by default the manifest's file name.", "")
    seed: int = option("The same seed and data give the same results.", 0, minimum=0, maximum=2**31 - 1)
    plugins: tuple[Path, ...] = option("Python files with plugins. Reading the manifest runs their code.", ())
    model: ProcessModel | LearnedModel = option("A model that can be trained across basins.")
    basins: tuple[Collection, ...] = option("Where the basins are.")
    holdout: Holdout = option("The basins that are kept for the report.", Holdout())

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.model, Pretrainable | ProcessModel):
            raise InputError(
                "model.use: this model cannot be trained across basins; docs/reference/training.md says which can"
            )


def read_plan(path: Path, overrides: Mapping[str, object]) -> TrainingPlan:
    document = parse(read_text(path), {key: as_toml(value) for key, value in overrides.items()}, path)
    local = Structurer(path.parent, Registry(())).build(tuple[Path, ...], document.get("plugins", []), "plugins")
    plan: TrainingPlan = Structurer(path.parent, discover(local)).build(TrainingPlan, document, "")
    return evolve(plan, name=plan.name or path.stem)
