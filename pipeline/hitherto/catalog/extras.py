"""The optional dependencies."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from hitherto.errors import InputError

EXTRAS = {
    "neural": ("keras", "jax"),
    "sentences": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "text": ("snowballstemmer", "simplemma"),
}


def check_installed(extra: str) -> None:
    for module in EXTRAS[extra]:
        if not find_spec(module):
            raise InputError(f"{module} is not installed. Run: pip install 'hitherto[{extra}]'")


def require(module: str, extra: str) -> ModuleType:
    check_installed(extra)
    return import_module(module)
