"""What was learned, to JSON values and back."""

from collections.abc import Mapping
from typing import Any, get_args

import attrs
import numpy as np


def as_stored(learned: Any) -> dict[str, Any]:
    return attrs.asdict(learned, value_serializer=lambda _, __, v: v.tolist() if isinstance(v, np.ndarray) else v)


def restored(annotation: Any, stored: Any) -> Any:
    """By the annotation: an attrs class, a sequence of them or an optional one. Other values stay as they are."""
    kind = next(filter(attrs.has, (annotation, *get_args(annotation))), None)
    if kind is None or stored is None:
        return stored
    if not isinstance(stored, Mapping):
        return [restored(kind, each) for each in stored]
    return kind(**{name: restored(attrs.fields_dict(kind)[name].type, each) for name, each in stored.items()})
