"""What a run writes: Parquet and JSON files on any fsspec path, and a manifest for each partition."""

from hitherto.store.files import Store
from hitherto.store.manifest import Manifest, digest

__all__ = ["Manifest", "Store", "digest"]
