"""What an analysis found, as data, and its wording from the catalogue."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import reduce
from string import Formatter
from typing import Any

from ecots.phrases import MONTHS, counted, listing
from ecots.wording import numbers
from ecots.wording.effect import Effect

_WITHOUT_SUSPECTS = "Without the values that need checking, the finding changes."


class Kind(Enum):
    """A catalogue of sentences. Each member is a plain one, or a plain one and a technical one.

    Calling a member with its facts gives a `Finding`. In a sentence:

    - `{name}` is a fact. A float is rounded, a `Finding` is worded, and a list is joined without repeats.
    - `{Name}` starts with a capital, and `{effect.interval}` is an attribute.
    - `{name:format}` takes one of `FORMATS`, as in `{level:amount {unit}}` or `{subject:agree is/are}`.
    - A fact that is None or empty vanishes, with the space before it.

    >>> class Trend(Kind):
    ...     FELL = (
    ...         "{Subject} {certainty:likelihood} fell by about {effect.size} over {period}.",
    ...         "{Subject} changed by {effect} ({effect.interval}; {p:p}) in {years:count year}.",
    ...     )
    >>> effect = Effect.of_percent(-34, -50, -12)
    >>> fell = Trend.FELL("nitrate", effect, period="2004-2023", certainty=0.998, p=0.004, years=20)
    >>> fell.plain
    'Nitrate very likely fell by about 34% over 2004-2023.'
    >>> fell.technical
    'Nitrate changed by -34% (95% interval -50% to -12%; p = 0.004) in 20 years.'
    """

    def __init__(self, plain: str, technical: str = "") -> None:
        self.plain, self.technical = plain, technical or plain

    def __call__(
        self,
        subject: Any = "",
        effect: Effect | None = None,
        *,
        period: str = "",
        certainty: float = math.nan,
        p: float = math.nan,
        **details: Any,
    ) -> "Finding":
        return Finding(self, subject, effect, period, certainty, p, details)


@dataclass(frozen=True)
class Finding:
    """One thing that was found about a `subject`, which is a name or a list of names.

    `certainty` is the chance that it is so, `p` is its test, and `details` holds its other facts. The
    `sequel` follows in the same paragraph. `without_suspects` is what is found without the suspect values.
    """

    kind: Kind
    subject: Any = ""
    effect: Effect | None = None
    period: str = ""
    certainty: float = math.nan
    p: float = math.nan
    details: Mapping[str, Any] = field(default_factory=dict)
    sequel: tuple["Finding", ...] = ()
    without_suspects: "Finding | None" = None

    def then(self, *others: "Finding | None") -> "Finding":
        """With more sentences in its paragraph. None adds nothing."""
        return replace(self, sequel=(*self.sequel, *filter(None, others)))

    def unless_suspect(self, other: "Finding | None") -> "Finding":
        """With what is found instead once the suspect values are left out; None if that is the same."""
        return replace(self, without_suspects=other)

    @property
    def plain(self) -> str:
        """For a reader with no statistics."""
        return self._worded("plain")

    @property
    def technical(self) -> str:
        """With its interval and its test."""
        return self._worded("technical")

    def __str__(self) -> str:
        return self.plain

    def _worded(self, register: str) -> str:
        facts, text = {**vars(self), **self.details}, ""
        for literal, name, spec, _ in Formatter().parse(getattr(self.kind, register)):
            text += literal
            if name:
                key, *attributes = name.split(".")
                shown = _shown(reduce(getattr, attributes, facts[key.lower()]), spec or "", facts, register)
                text = text + (capitalised(shown) if key.istitle() else shown) if shown else text.rstrip()
        sentences = [text.strip(), *(each._worded(register) for each in self.sequel)]
        if self.without_suspects:
            sentences += [_WITHOUT_SUSPECTS, self.without_suspects._worded(register)]
        return " ".join(filter(None, sentences))


class Plain(Kind):
    PARAGRAPH = "{subject}"


def paragraph(*findings: Finding | None) -> Finding | None:
    """Those that are not None, to be read as one; None if there are none."""
    found = [*filter(None, findings)]
    if found[1:] and found[0].without_suspects:  # which must stay beside the finding that it is about
        return Plain.PARAGRAPH().then(*found)
    return found[0].then(*found[1:]) if found else None


def _shown(value: Any, spec: str, facts: Mapping[str, Any], register: str) -> str:
    if value is None:
        return ""
    if isinstance(value, Finding):
        return value._worded(register)
    if isinstance(value, list):
        items = (each._worded(register) if isinstance(each, Finding) else each for each in value)
        value = [each for each in dict.fromkeys(items) if each is not None]
    if spec:
        name, *argument = spec.split(" ", 1)
        return FORMATS[name](value, *(text.format_map(facts) for text in argument))
    if isinstance(value, list):
        return listing(value)
    return numbers.number(value) if isinstance(value, float) else str(value)


def capitalised(text: str) -> str:
    """The text for the start of a sentence.

    >>> capitalised("total P"), capitalised("pH")
    ('Total P', 'pH')
    """
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


def _agreeing(subject: str | Sequence[str] | int, forms: str) -> str:
    """The first of "is/are" for one thing, and the second for several, or for suspended solids."""
    if isinstance(subject, Sequence):
        names = [subject] if isinstance(subject, str) else subject
        subject = len(names) + any(name.endswith("solids") for name in names)
    return forms.split("/")[int(subject != 1)]


def _months(months: Iterable[float]) -> str:
    names = [MONTHS[int(month) - 1] for month in months]
    return "every month" if len(names) == len(MONTHS) else listing(names)


FORMATS: dict[str, Callable[..., str]] = {
    "amount": numbers.amount,
    "digits": lambda value, digits: numbers.number(value, int(digits)),
    "fixed": lambda value, places: f"{value:z.{places}f}",
    "exact": numbers.exact,
    "share": numbers.share,
    "chance": numbers.chance,
    "likelihood": numbers.likelihood,
    "p": numbers.p_phrase,
    "count": lambda count, noun="": counted(count, *noun.split("/")) if noun else f"{int(count):,}",
    "or": lambda names: listing(names, "or"),
    "all": lambda names: listing(names, most=len(names)),
    "months": _months,
    "if": lambda is_so, forms: forms.split("/")[not is_so],
    "two": lambda count, forms: forms.split("/")[count != 2],
    "agree": _agreeing,
    "sign": lambda value, forms: forms.split("/")[int(value < 0)],
}


def plainly(findings: Iterable[Finding | None]) -> list[str]:
    """The plain sentences of those that are not None, and have one."""
    return [text for finding in findings if finding and (text := finding.plain)]
