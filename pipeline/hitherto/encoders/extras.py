"""Modules that are imported on use."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from hitherto.errors import InputError

EXTRAS = {
    "neural": ("keras", "jax"),
    "sentences": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "text": ("snowballstemmer", "simplemma"),
}


@dataclass(frozen=True)
class Later:
    """Stands for a module in a registry, which must load without pandas or scikit-learn."""

    module: str

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self.module), name)


def check_installed(extra: str) -> None:
    for module in EXTRAS[extra]:
        if not find_spec(module):
            raise InputError(f"{module} is not installed. Run: pip install 'hitherto[{extra}]'")


def require(module: str, extra: str) -> ModuleType:
    check_installed(extra)
    return import_module(module)
