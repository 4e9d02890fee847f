"""What was done to the data, as facts that code can sort and add up, and that become sentences when shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ecots.phrases import counted

NoteKind = Literal[
    "left out", "averaged", "filled", "substituted", "limit", "converted", "assumed", "suspect", "caution"
]


@dataclass(frozen=True)
class Note:
    """`wording` is the sentence. "{count}" in it stands for `count` of `noun`.

    `variable` is empty if the note is about all of them.

    >>> str(Note("left out", "Left out {count} with no date.", count=2, noun="row"))
    'Left out 2 rows with no date.'
    """

    kind: NoteKind
    wording: str
    variable: str = ""
    count: int = 0
    noun: str = ""
    plural: str = ""

    def __str__(self) -> str:
        number = counted(self.count, self.noun, self.plural) if self.noun else "{count}"
        sentence = Sentence(self.wording.replace("{count}", number))
        sentence.kind = self.kind
        return sentence


class Sentence(str):
    """A note as text, which still knows its kind."""

    kind: NoteKind


def of_kind(kind: NoteKind, notes: Iterable[str]) -> list[str]:
    return [note for note in notes if isinstance(note, Sentence) and note.kind == kind]
