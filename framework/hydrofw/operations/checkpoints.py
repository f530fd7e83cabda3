"""Process models' saved states, from which a daily forecast goes on instead of running through all the years."""

from contextlib import suppress
from functools import partial

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.digest import digest, source_digest
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.flows import Flows, Members, Simulation, State
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs, Outlook
from hydrofw.fitting.fitted import Calibrated, Fitted, FittedModels, map_flows
from hydrofw.fitting.regulated import regulation_so_far
from hydrofw.io.arrays import read_arrays
from hydrofw.store.folder import Folder

SETTLED_DAYS = 60
"""A state is saved this long before the issue day, so that revisions of recent weather leave it valid."""
FIRST_DAYS = 366
"""A model may base its start on this much weather, so no state is saved sooner."""


@frozen(eq=False)
class Resumed(Calibrated):
    """A process model that has been run through the first days already."""

    so_far: Simulation

    def predict(self, inputs: Inputs, state: State | None = None) -> Simulation:
        if len(inputs.forcing.days) == len(self.so_far.discharge):
            return self.so_far
        rest = super().predict(self._rest(inputs), self.so_far.state)
        joined = map_flows(lambda *parts: np.concatenate(parts), self.so_far, rest)
        earlier, later = self.so_far.members, rest.members
        members = Members(np.concatenate([earlier.discharge, later.discharge], axis=1)) if earlier and later else None
        return Simulation(joined.discharge, joined.components, state=rest.state, members=members)

    def forecast(self, history: Inputs, outlook: Outlook, state: State | None = None) -> Flows:
        done = len(self.so_far.discharge)
        shifted = evolve(outlook, issues=outlook.issues - done, observed=outlook.observed[done:])
        return super().forecast(self._rest(history), shifted, self.so_far.state)

    def _rest(self, inputs: Inputs) -> Inputs:
        return evolve(inputs, forcing=inputs.forcing.rows(slice(len(self.so_far.discharge), None)))


def resume(
    models: FittedModels, basin: Basin, forcing: Forcing, issue: int, folder: Folder, keep: bool
) -> FittedModels:
    """The models with each process model's state moved up. One whose earlier weather was revised starts afresh."""
    resumed, settled = dict(models), forcing.rows(slice(max(issue - SETTLED_DAYS, 0)))
    for name, fitted in models.items():
        if isinstance(model := fitted.model, Calibrated) and len(settled.days) >= FIRST_DAYS:
            file = f"operations/states/{name}.npz"
            stored = _stored(fitted, settled, folder, file)
            after = partial(Resumed, model.simulator, model.values, parameter_sets=model.parameter_sets)
            so_far = (after(stored) if stored else model).predict(Inputs(basin, settled))
            if keep:
                arrays = {f"state.{key}": each for key, each in so_far.state.items()}
                arrays |= {f"component.{key}": each for key, each in so_far.components.items()}
                arrays |= {"members": so_far.members.discharge} if so_far.members else {}
                fingerprint = _fingerprint(fitted, settled)
                folder.arrays(file, arrays | {"discharge": so_far.discharge, "fingerprint": fingerprint})
            resumed[name] = evolve(fitted, model=after(so_far))
    return resumed


def _fingerprint(fitted: Fitted, forcing: Forcing) -> str:
    structures = regulation_so_far(fitted.model, forcing.days)
    return digest(fitted.fingerprint, source_digest("hydrofw"), forcing.days, forcing.variables, structures)


def _stored(fitted: Fitted, forcing: Forcing, folder: Folder, file: str) -> Simulation | None:
    with suppress(InputError, KeyError):
        arrays = read_arrays(folder.root / file, largest=np.inf)
        if arrays["fingerprint"] == _fingerprint(fitted, forcing.rows(slice(len(arrays["discharge"])))):
            components, state = (
                {key.removeprefix(group): arrays[key] for key in arrays if key.startswith(group)}
                for group in ("component.", "state.")
            )
            members = Members(arrays["members"]) if "members" in arrays else None
            return Simulation(arrays["discharge"], components, state=state, members=members)
    return None
