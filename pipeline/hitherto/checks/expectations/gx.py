"""Running Great Expectations on a frame: offline, silent, and set up once in a process."""

import logging
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache
from threading import Lock
from typing import Any

import pandas as pd

from hitherto.errors import InputError, suggest

_ONE_AT_A_TIME = Lock()  # Its context holds a single batch.


@dataclass(frozen=True)
class Finding:
    success: bool
    result: dict[str, Any]
    error: str | None
    """Why the expectation could not be judged."""


def expectation(name: str, arguments: dict[str, Any], place: str = "expect") -> Any:
    """The built-in expectation of that name."""
    from great_expectations.expectations import registry

    _batches()
    names = [each.removeprefix("expect_") for each in registry.list_registered_expectation_implementations()]
    name = name.removeprefix("expect_")
    if name not in names:
        raise InputError(f'{place}.that: Great Expectations has no "{name}". {suggest(name, names)[:200]}')
    # YAML reads 2024-01-31 as a date, which pandas will not compare with a time.
    arguments = {key: datetime.combine(each, time()) if type(each) is date else each for key, each in arguments.items()}
    try:
        return registry.get_expectation_impl(f"expect_{name}")(**arguments)
    except ValueError as error:
        problem = " ".join(str(error).splitlines()[1:3] or [str(error)]).partition(" (type=")[0]
        raise InputError(f"{place}: the arguments do not fit {name}: {' '.join(problem.split())}.") from None


def validate(frame: pd.DataFrame, expectations: list[Any]) -> list[Finding]:
    """One finding for each expectation, in order."""
    import great_expectations as gx

    with _ONE_AT_A_TIME:
        batch = _batches().get_batch({"dataframe": frame})
        # A suite drops repeats, and reports in an order of its own.
        different = [each for index, each in enumerate(expectations) if each not in expectations[:index]]
        numbered = [each.copy(update={"meta": {"number": index}}) for index, each in enumerate(different)]
        results = batch.validate(gx.ExpectationSuite("hitherto", numbered), result_format="SUMMARY").results
    findings = {
        each.expectation_config.meta["number"]: Finding(bool(each.success), each.result, _error(each.exception_info))
        for each in results
    }
    return [findings[different.index(each)] for each in expectations]


def _error(info: dict[str, Any]) -> str | None:
    causes = [info] if "raised_exception" in info else info.values()
    return next((cause["exception_message"] for cause in causes if cause["raised_exception"]), None)


@cache
def _batches() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types import base

    logging.getLogger("great_expectations").setLevel(logging.ERROR)
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(mode="ephemeral", project_config=config).data_sources.add_pandas("hitherto")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
