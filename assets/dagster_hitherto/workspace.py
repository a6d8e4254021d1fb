"""The code location of `hitherto ui` and of `workspace.yaml`.

`HITHERTO_SPECS` lists YAML files as `PATH` lists folders. Without it, this is the synthetic demo. `HITHERTO_OUT` and
`HITHERTO_DASK` are the `--out` and `--dask` of `hitherto run`.
"""

import os
from pathlib import Path

import dagster as dg

from dagster_hitherto.cli.app import DEMO_FOLDER
from dagster_hitherto.definitions import build_definitions
from hitherto.demos import DEFAULT_DEMO, write_demo
from hitherto.validate import read_spec


@dg.definitions
def defs() -> dg.Definitions:
    specs = [Path(path) for path in os.environ.get("HITHERTO_SPECS", "").split(os.pathsep) if path]
    specs = specs or [write_demo(DEFAULT_DEMO, DEMO_FOLDER)]
    out, dask = os.environ.get("HITHERTO_OUT") or None, os.environ.get("HITHERTO_DASK") or None
    if len(specs) == 1:
        return build_definitions(specs[0], out, dask)
    return dg.Definitions.merge(
        *(build_definitions(spec, out and f"{out}/{read_spec(spec).name}", dask) for spec in specs)
    )
