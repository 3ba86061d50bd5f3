"""Reads the values of one YAML mapping, with errors that say where and what would fix it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import NoReturn, TypeVar

from vouchline_shared.errors import InputError

Choice = TypeVar("Choice", bound=str)


class Fields:
    def __init__(self, mapping: object, where: str) -> None:
        self.where = where
        if not isinstance(mapping, dict):
            self.fail(f"expected 'key: value' lines, but found {mapping!r:.60}")
        self._values: dict[str, object] = {str(key): value for key, value in mapping.items()}

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def fail(self, why: str) -> NoReturn:
        raise InputError(f"{self.where}: {why}")

    def allow(self, *keys: str) -> None:
        for key in self._values:
            if key not in keys:
                self.fail(f"unknown key '{key}'; {_hint(key, keys)}")

    def required(self, key: str) -> object:
        if self._values.get(key) is None:
            self.fail(f"'{key}' needs a value")
        return self._values[key]

    def text(self, key: str) -> str:
        value = self.required(key)
        if not isinstance(value, str):
            self.fail(f"'{key}' must be text, not {value!r:.60}; put it in quotes")
        return value

    def texts(self, key: str) -> list[str]:
        value = self._values.get(key, [])
        listed = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in listed):
            self.fail(f"'{key}' must be a name or a list of names")
        return [str(each) for each in listed]

    def number(self, key: str) -> float:
        value = self.required(key)
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e15:
            self.fail(f"'{key}' must be a number, not {value!r:.60}")
        return float(value)

    def flag(self, key: str) -> bool:
        value = self._values.get(key, False)
        if not isinstance(value, bool):
            self.fail(f"'{key}' must be true or false, not {value!r:.60}")
        return value

    def choice(
        self, key: str, choices: tuple[Choice, ...], default: Choice | None = None
    ) -> Choice:
        if default is not None and key not in self:
            return default
        value = self.required(key)
        for choice in choices:
            if choice == str(value).strip().lower():
                return choice
        self.fail(f"'{key}' can't be {value!r:.60}; {_hint(str(value), choices)}")


def _hint(given: str, known: Iterable[str]) -> str:
    known = list(known)
    close = get_close_matches(given, known, 1)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(known)}"
