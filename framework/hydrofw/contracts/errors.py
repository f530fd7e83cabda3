"""The one error that means the user, not the program, has something to fix."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MOST_NAMES, LONGEST_NAME = 50, 64
"""How many names a message lists, and how many characters of each."""


class InputError(Exception):
    """Bad input. Each problem says where, what was found and what would work."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


@contextmanager
def located(where: str) -> Iterator[None]:
    """Puts the place before each problem raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{where}: {problem}" if where else problem for problem in error.problems)) from None


class Problems(list[str]):
    """Gathers problems from independent steps, so that the user sees them all at once."""

    @contextmanager
    def gather(self, where: str = "") -> Iterator[None]:
        try:
            with located(where):
                yield
        except InputError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        if self:
            raise InputError(*dict.fromkeys(self))


def suggest(found: str, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known name, or else the first of them."""
    names = {name.casefold(): name[:LONGEST_NAME] + "…" * (len(name) > LONGEST_NAME) for name in known}
    if nearest := difflib.get_close_matches(found.casefold(), names, n=1):
        return f"did you mean {names[nearest[0]]!r}?"
    listed = [*names.values()][:MOST_NAMES] + ["…"] * (len(names) > MOST_NAMES)
    return f"use one of: {', '.join(listed)}" if names else "there are none"
