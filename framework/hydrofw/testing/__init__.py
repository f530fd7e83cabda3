"""Contract checks for plugin authors, and synthetic basins and weather to test with. They need no test framework."""

from hydrofw.testing.checking import ContractError as ContractError
from hydrofw.testing.learned import check_learned as check_learned
from hydrofw.testing.metrics import check_metric as check_metric
from hydrofw.testing.optimisers import check_optimiser as check_optimiser
from hydrofw.testing.postprocessors import check_postprocessor as check_postprocessor
from hydrofw.testing.process import check_process as check_process
from hydrofw.testing.providers import check_forcing as check_forcing
from hydrofw.testing.synthetic import bands as bands
from hydrofw.testing.synthetic import seasons as seasons
from hydrofw.testing.synthetic import station as station
from hydrofw.testing.synthetic import valley as valley
