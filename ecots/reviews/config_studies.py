"""The tables of review.toml that ask for a further analysis."""

from dataclasses import fields
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    ConfigDict,
    model_validator,
)

from ecots.data.expressions import quoted
from ecots.reviews.config_types import Lags, Names, Settings, Whole, Years, as_list, as_value_error, checked


def _parse_scenarios(texts: tuple[str, ...]) -> None:
    from ecots.models.scenarios import parse_scenario

    for text in texts:
        parse_scenario(text)


Scenarios = Annotated[Names, checked(_parse_scenarios)]


class Study(Settings):
    """A further analysis, with any of that analysis's own options beside the keys declared here.

    `key` is its table in the file, and `kind` its name in results.json.
    """

    model_config = ConfigDict(extra="allow")
    key: ClassVar[str]
    kind: ClassVar[str]
    sites: Names = ()
    years: Years | None = None

    @classmethod
    def _option_classes(cls) -> list[Any]:
        """Imported only when a file asks for the study: most reviews ask for none."""
        raise NotImplementedError

    @classmethod
    def _keys(cls) -> list[str]:
        names = (option.name for kind in cls._option_classes() for option in fields(kind))
        return [*cls.model_fields, *(name for name in names if name not in ("variables", "seed"))]

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        with as_value_error():
            for kind in self._option_classes():
                kind(
                    **{
                        each.name: self.options[each.name]
                        for each in fields(kind)
                        if each.name in self.options
                    }
                )
        return self

    @property
    def needs_weather(self) -> bool:
        return self.key == "window_searches" or bool(getattr(self, "weather_variables", ()))

    @property
    def is_pooled(self) -> bool:
        """Whether it is one study of all its sites together."""
        return getattr(self, "model", "") == "pooled"

    @property
    def options(self) -> dict[str, Any]:
        return {
            key: tuple(item) if isinstance(item, list) else item
            for key, item in (self.model_extra or {}).items()
        }

    @property
    def expressions(self) -> list[str]:
        """Those that the study reads, the response first."""
        raise NotImplementedError


class DriverStudy(Study):
    response: str
    weather_variables: Names = ()
    randomisations: Whole = 999
    what_if: Scenarios = ()

    @property
    def expressions(self) -> list[str]:
        return [self.response, *getattr(self, "drivers", ())]


class ComparisonStudy(DriverStudy):
    key, kind = "comparisons", "comparison"
    drivers: Names = ()
    lags: Lags = (0, 4)
    windows: Lags = (0, 180)

    @classmethod
    def _option_classes(cls) -> list[Any]:
        from ecots.comparison.options import ComparisonOptions

        return [ComparisonOptions]


class WindowStudy(DriverStudy):
    key, kind = "window_searches", "window search"

    @classmethod
    def _option_classes(cls) -> list[Any]:
        from ecots.windows.options import RegressionOptions, WindowOptions

        return [WindowOptions, RegressionOptions]

    @classmethod
    def _arranged(cls, given: dict[str, Any]) -> dict[str, Any]:
        # Recorded as in version 0.1.0, so that a later review does not take them for changed settings.
        lists = {"statistic": "mean", "shape": "linear"}
        texts = {key: [value] for key in lists if isinstance(value := given.get(key, lists[key]), str)}
        return ({"lags": [0, 180]} if given.get("step", "day") == "day" else {}) | given | texts


class FitStudy(Study):
    key, kind = "fits", "model"
    formula: str
    model: str | None = None
    what_if: Scenarios = ()

    @classmethod
    def _option_classes(cls) -> list[Any]:
        from ecots.models.families import ModelOptions

        return [ModelOptions]

    @model_validator(mode="after")
    def _is_a_model(self) -> Self:
        with as_value_error():
            self.built()
        return self

    def built(self) -> Any:
        from ecots.models.families import likely_family, model_of

        return model_of(self.model or likely_family(self.formula, self.options), self.formula, self.options)

    @property
    def expressions(self) -> list[str]:
        parsed, covariates = self.built().parsed, self.options.get("covariates", ())
        return [
            parsed.response,
            *(text for term in parsed.terms for text in term.factors),
            *as_list(covariates),
        ]


class SamplingStudy(Study):
    key, kind = "sampling_plans", "sampling plan"
    variable: str

    @classmethod
    def _option_classes(cls) -> list[Any]:
        from ecots.trends.sampling.options import SamplingOptions

        return [SamplingOptions]

    @property
    def expressions(self) -> list[str]:
        return [quoted(self.variable)]
