"""Blocked cross-validation. Errors persist from day to day, so whole blocks of days are held out together."""

import numpy as np
from attrs import field, frozen

from hydrofw.contracts.arrays import Bools, Days, Ints
from hydrofw.contracts.protocols import Predictor


@frozen(eq=False)
class Folds:
    """A record in consecutive blocks, which are dealt to the folds in turn."""

    edges: Days | Ints
    """[block + 1] the first case of each block, and the one after the last."""
    count: int = field(converter=int)

    @classmethod
    def of(cls, cases: Days | Ints, count: int, blocks_per_fold: int = 1) -> "Folds":
        """From rising days or positions, of which each block gets as many as the others, or one more."""
        blocks = count * blocks_per_fold
        starts = np.arange(blocks + 1) * len(cases) // blocks
        return cls(np.append(cases, cases[-1] + 1)[starts], count)

    def held_out(self, cases: Days | Ints) -> Bools:
        """[fold, case] whether the fold must not be fitted on the case. A single fold holds nothing out."""
        block = np.searchsorted(self.edges, cases, side="right") - 1
        inside = (block >= 0) & (block < len(self.edges) - 1) & (self.count > 1)
        return np.asarray(inside & (block % self.count == np.arange(self.count)[:, None]))


def out_of_sample(predictor: Predictor) -> Predictor | None:
    """The predictor, but giving each calibration day by its parts that were not fitted on it, if it has such parts."""
    return getattr(predictor, "out_of_sample", lambda: None)()
