"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from hydrofw.contracts.errors import InputError

ManifestArgument = Annotated[Path, typer.Argument(help="The TOML manifest.", show_default=False)]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A folder that `hydrofw run` wrote.")]
OnlyOption = Annotated[
    list[str] | None, typer.Option("--only", metavar="NAME", help="Just this model or combiner, and what it needs.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a dotted key of the manifest.")
]
WorkersOption = Annotated[int | None, typer.Option(metavar="N", help="Local processes; by default one per core.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler instead.")]


def parse_overrides(
    settings: list[str] | None, option: str = "--set", form: str = "KEY=VALUE, such as calibration.evaluations=1000"
) -> dict[str, str]:
    for setting in settings or ():
        if "=" not in setting:
            raise InputError(f"{option} {setting}: give {form}")
    return {key.strip(): value.strip() for key, _, value in (setting.partition("=") for setting in settings or ())}
