"""Typed, frozen settings: the one home of each default, range and description."""

import dataclasses
import difflib
import numbers
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

Value = bool | int | float | str
_Value = TypeVar("_Value", bool, int, float, str)
_Settings = TypeVar("_Settings", bound="Settings")


@dataclasses.dataclass(frozen=True)
class Spec:
    """What one setting means and which values it takes."""

    name: str
    kind: type
    description: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if self.kind is bool:
            return "true or false"
        if self.kind is str:
            return "one of " + ", ".join(self.choices) if self.choices else "text"
        noun = "a whole number" if self.kind is int else "a number"
        return f"{noun} from {self.minimum} to {self.maximum}"

    def check(self, value: Any) -> Value:
        """Return the value as this setting's type, or raise ValueError naming the limit."""
        is_flag = isinstance(value, bool | np.bool_)
        if self.kind is bool:
            valid = is_flag
        elif self.kind is str:
            valid = isinstance(value, str) and (not self.choices or value in self.choices)
        else:
            number = numbers.Integral if self.kind is int else numbers.Real
            valid = isinstance(value, number) and not is_flag
            valid = valid and self.minimum <= value <= self.maximum
        if not valid:
            raise ValueError(f"{self.name} must be {self.allowed}, not {value!r}")
        return self.kind(value)


def setting(
    default: _Value,
    description: str,
    minimum: float | None = None,
    maximum: float | None = None,
    *,
    choices: tuple[str, ...] = (),
) -> _Value:
    """Declare a field of a Settings class. A number needs both bounds, which are inclusive."""
    limits = {"minimum": minimum, "maximum": maximum, "choices": choices}
    metadata = {"kind": type(default), "description": description, **limits}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of settings that cannot hold a bad value.

    A subclass extends `__post_init__` with the rules that tie two settings together.
    """

    def __post_init__(self) -> None:
        for spec in self.specs():
            object.__setattr__(self, spec.name, spec.check(getattr(self, spec.name)))

    @classmethod
    def specs(cls) -> list[Spec]:
        return [Spec(field.name, **field.metadata) for field in dataclasses.fields(cls)]

    def override(self: _Settings, values: Mapping[str, Any]) -> _Settings:
        names = [spec.name for spec in self.specs()]
        for name in values:
            if name not in names:
                nearest = difflib.get_close_matches(name, names) or names
                raise ValueError(f"there is no setting {name!r}; try {', '.join(nearest)}")
        return dataclasses.replace(self, **values)
