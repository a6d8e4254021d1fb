import pytest

from hitherto import InputError
from small_tables import spec_of

COLUMNS = {"id": "id", "day": "date", "left": "date", "pay": "number"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"time": None}, "time: name the column .* static: true"),
        ({"static": True}, "time: a static table has no time"),
        ({"time": "dey"}, 'time: "dey" is not among .* Did you mean "day"'),
        ({"time": "pay"}, 'time: "pay" has type number. It must be date or timestamp'),
        ({"time": "outcomes.day"}, "time: needs a column that points to that table"),
        ({"ahead": True}, "ahead: needs recorded"),
        ({"duplicates": "last"}, "duplicates: is for a table with a key"),
        ({"deleted": "pay"}, "deleted: marks a revision"),
        ({"deleted": "pay", "key": "id", "recorded": "left"}, "It must be flag"),
        ({"key": ["id", "left"]}, 'key: "left" must be known with its row'),
        ({"table": "a", "query": "b"}, "query: a source has a table or a query"),
        ({"cursor": "day"}, "cursor: is for a database"),
        ({"x": {"type": "text", "known": "pay"}}, 'x.known: "pay" has type number'),
        ({"x": {"type": "text", "known": "ahead"}}, "x.known: ahead is for dates"),
        ({"x": {"type": "category", "min": 0}}, "x.min: is for a column of type number"),
        ({"x": {"type": "number", "min": 2, "max": 1}}, "x.min: 2 is above max"),
        ({"x": {"type": "date", "format": "DD/MM/YYYY"}}, "x.format: .* has no year"),
        ({"x": {"type": "category", "allowed": [True]}}, "x.allowed.0: .* Put it in quotes"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(settings, message):
    table = (
        {"time": "day", "columns": COLUMNS | settings}
        if "x" in settings
        else {"time": "day", "columns": COLUMNS} | settings
    )
    with pytest.raises(InputError, match=f"tables.t.*{message}"):
        spec_of(table)
