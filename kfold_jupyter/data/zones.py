"""A file keeps each time's offset from UTC, but not the zone that gave it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from ..common.types import Array

_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|([+-])(\d\d):?(\d\d)?)$")
# Tried first, since over a short time many small zones agree with each of these.
_POPULOUS = (
    *("Europe/London", "Europe/Paris", "Europe/Athens", "America/New_York", "America/Chicago"),
    *("America/Denver", "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland"),
)


def offsets_of(words: pd.Series) -> Array:
    """Each text's offset in minutes, or NaN if it has none."""
    offsets = np.full(len(words), np.nan)
    for place, found in enumerate(map(_OFFSET.search, words)):
        if found:
            minutes = 60 * int(found[2] or 0) + int(found[3] or 0)
            offsets[place] = -minutes if found[1] == "-" else minutes
    return offsets


def offsets_in(local: pd.DatetimeIndex) -> Array:
    return np.asarray((local.tz_localize(None) - local.tz_convert(None)).total_seconds() / 60)


def zone_of(in_utc: pd.DatetimeIndex, offsets: Array) -> str:
    """The one offset, or a zone that changes its clocks as these do, or else UTC."""
    if len(distinct := np.unique(offsets)) == 1 and distinct[0]:
        hours, minutes = divmod(int(abs(distinct[0])), 60)
        return f"{'-' if distinct[0] < 0 else '+'}{hours:02}:{minutes:02}"
    instants = in_utc.tz_localize("UTC")
    for zone in _zones() if 1 < len(distinct) <= 3 else ():
        with suppress(KeyError):  # A zone that this machine lacks.
            if np.array_equal(offsets_in(instants.tz_convert(zone)), offsets):
                return zone
    return "UTC"


def _zones() -> Iterator[str]:
    yield from _POPULOUS
    yield from sorted(zone for zone in available_timezones() if "/" in zone)
