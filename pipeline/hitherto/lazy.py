"""Importing and building on use, so that `--help`, an error in the YAML file and an idle rerun load nothing heavy."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Lazy:
    """Stands for `package.module:` or `package.module:name`, which is imported when it is called or looked into."""

    reference: str

    def resolve(self) -> Any:
        return resolve_name(self.reference)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.resolve()(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Copying, pickling and inspecting ask for these, and are no use of the target.
            raise AttributeError(name)
        return getattr(self.resolve(), name)


def lazy_exports(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for a package. Each keyword is a name that it exports, and the module inside it that has it."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return Lazy(f"{package}.{modules[name]}:{name}").resolve()

    return find


class Memo(dict[Hashable, Any]):
    """`memo(key, build)` builds a value on first use, and keeps it."""

    def __call__(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self:
            self[key] = build()
        return self[key]
