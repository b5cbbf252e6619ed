"""Registries of plug-ins."""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """Plug-ins of one family, by the short name that documents and rows hold."""

    def __init__(self, family: str) -> None:
        self.family = family
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        if self._entries.setdefault(name, entry) != entry:
            raise ValueError(f"Another {self.family} is already called {name!r}.")

    def remove(self, name: str) -> None:
        del self._entries[name]

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def import_modules(package: str, first: Sequence[str] = ()) -> None:
    """Import every module of a package, so that the types in them register without being listed anywhere.

    Types register in the order of import: the modules named in `first`, and then the others by name.
    """
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    for name in (*first, *(module.name for module in modules)):
        importlib.import_module(f"{package}.{name}")
