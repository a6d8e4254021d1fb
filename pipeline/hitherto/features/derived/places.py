"""Distances on the globe, and values from a user's tables of areas and points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from hitherto.errors import InputError
from hitherto.features.derived.reference import Reference
from hitherto.frames import distinct

EARTH_RADIUS_KM = 6371.0088


def haversine_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> NDArray:
    """The great-circle distance between points in degrees. It is missing where either is off the globe."""
    (north1, east1), (north2, east2) = _radians(lat1, lon1), _radians(lat2, lon2)
    square = np.sin((north2 - north1) / 2) ** 2 + np.cos(north1) * np.cos(north2) * np.sin((east2 - east1) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(square, 1)))


def _radians(latitude: ArrayLike, longitude: ArrayLike) -> tuple[NDArray, NDArray]:
    north, east = np.asarray(latitude, dtype=float), np.asarray(longitude, dtype=float)
    on_globe = (np.abs(north) <= 90) & (np.abs(east) <= 360)
    return np.radians(np.where(on_globe, north, np.nan)), np.radians(np.where(on_globe, east, np.nan))


def of_area(code: pd.Series, table: Reference, key: str) -> Any:
    areas = table.frame[list(dict.fromkeys([key, table.column]))].dropna(subset=key).drop_duplicates()
    keys = pd.Index(areas[key].astype("str"))
    if keys.has_duplicates:
        raise InputError(
            f'table "{table.name}" has several values of "{table.column}" for the {key} '
            f'"{keys[keys.duplicated()][0]}". Keep one row for each {key}.'
        )
    codes, values = distinct(code)
    return areas[table.column].array.take(np.append(keys.get_indexer(values), -1)[codes], allow_fill=True)


def of_nearest(point: Sequence[pd.Series], table: Reference, latitude: str, longitude: str) -> Any:
    from scipy.spatial import KDTree

    theirs = _on_sphere(table.frame[latitude], table.frame[longitude]).dropna().drop_duplicates()
    codes, places = pd.factorize(point[0].to_numpy(float) + point[1].to_numpy(float).clip(-1e9, 1e9) * 1j)
    ours = _on_sphere(places.real, places.imag).dropna()
    found = np.full(len(places) + 1, -1)
    if len(theirs):
        # The nearest point through the globe is also the nearest along it.
        found[ours.index] = theirs.index[KDTree(theirs).query(ours)[1]]

    def there(column: str) -> Any:
        return table.frame[column].array.take(found[codes], allow_fill=True)

    return there(table.column) if table.column else haversine_km(point[0], point[1], there(latitude), there(longitude))


def _on_sphere(latitude: ArrayLike, longitude: ArrayLike) -> pd.DataFrame:
    north, east = _radians(latitude, longitude)
    return pd.DataFrame({"x": np.cos(north) * np.cos(east), "y": np.cos(north) * np.sin(east), "z": np.sin(north)})
