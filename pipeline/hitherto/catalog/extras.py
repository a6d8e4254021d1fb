"""The optional dependencies."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from hitherto.errors import InputError

EXTRAS = {
    "cluster": ("distributed",),
    "neural": ("keras", "jax"),
    "pretrained": ("chronos", "torch"),
    "sentences": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "text": ("snowballstemmer", "simplemma"),
}


def check_installed(extra: str) -> None:
    """Imports nothing, so that a spec can be checked at once."""
    for module in EXTRAS[extra]:
        if not find_spec(module):
            raise InputError(f"{module} is not installed. Run: pip install 'hitherto[{extra}]'")


def require(module: str) -> ModuleType:
    """Imports a module of an extra, or says how to install it."""
    package = module.partition(".")[0]
    check_installed(next(extra for extra, packages in EXTRAS.items() if package in packages))
    return import_module(module)
