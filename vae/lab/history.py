"""All that a visitor has made and chosen, and every earlier value that Undo can bring back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

MAX_UNDO = 200  # for each part, so that no amount of sliding pushes a drawing out

Stacks = dict[str, list[tuple[int, Any]]]  # by part: the number of an edit, and a value


class History:
    """The state is made of parts, such as "drawing" or "sample.seed". None means the default.

    Undo and Redo only exchange a part's value for one from its own stacks, so they lose nothing.
    """

    def __init__(self) -> None:
        self.now: dict[str, Any] = {}
        self.past: Stacks = defaultdict(list)
        self.future: Stacks = defaultdict(list)
        self.edits = 0

    def edit(self, values: dict[str, Any], onto: Stacks | None = None) -> None:
        """Parts that change together are taken back together."""
        self.edits += 1
        for part, value in values.items():
            if value != self.now.get(part):
                (self.past if onto is None else onto)[part].append((self.edits, self.now.get(part)))
                self.now[part] = value
                self.forget_the_oldest(part)

    def forget_the_oldest(self, part: str) -> None:
        """The two stacks share the limit, so that moving between them never passes it."""
        stacks = [stack for stack in (self.past[part], self.future[part]) if stack]
        if sum(map(len, stacks)) > MAX_UNDO:
            min(stacks, key=lambda stack: stack[0][0]).pop(0)

    def undo(self, parts: Iterable[str]) -> None:
        """Takes back the last edit of any of these parts."""
        self.edit(popped(self.past, parts), self.future)

    def redo(self, parts: Iterable[str]) -> None:
        self.edit(popped(self.future, parts))

    def values(self, part: str) -> Iterator[Any]:
        """Every value that is kept of a part, the present one first, and then the newest."""
        yield self.now.get(part)
        kept = sorted(self.past[part] + self.future[part], key=lambda entry: -entry[0])
        yield from (value for _, value in kept)


def last_edit(stacks: Stacks, parts: Iterable[str]) -> int:
    return max((stacks[part][-1][0] for part in parts if stacks.get(part)), default=0)


def popped(stacks: Stacks, parts: Iterable[str]) -> dict[str, Any]:
    edit = last_edit(stacks, parts)
    return {part: s.pop()[1] for part, s in stacks.items() if s and s[-1][0] == edit}
