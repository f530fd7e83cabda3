"""Every optimiser with a score to raise, one to lower and one to bring to zero, through a whole run."""

import numpy as np
import pytest

from hydrofw_optimisers import hydrofw_optimisers
from project import score

TRUTH = {"precipitation_correction": 1.3, "snow_melt_factor": 2.5}


@pytest.mark.parametrize("optimiser", hydrofw_optimisers())
@pytest.mark.parametrize(("metric", "ideal", "within"), [("nse", 1, 0.002), ("rmse", 0, 0.2), ("pbias", 0, 0.5)])
def test_each_metric_moves_to_its_ideal_and_keeps_its_sign(project, optimiser, metric, ideal, within):
    calibration = {"optimiser": optimiser, "objectives": [metric], "evaluations": 300, "prior": 0}
    run = project.run(project.twin(TRUTH) | {"calibration": calibration})
    logged = run.table("models/gdm/convergence.csv")[metric].to_numpy()
    scored = score(run, period="calibration", metric=metric)
    assert (np.diff(abs(logged - ideal)) <= 0).all()
    assert abs(logged[0] - ideal) > within > abs(scored - ideal)
    assert logged[-1] == pytest.approx(scored, abs=0.01)
