"""Dates and times as people write them."""

import polars as pl

_TIME = (
    r"(?i)^(?P<day>.*?)(?:(?:T|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?$"
)
# The shape of a date, with spaces for its separators, and its format. {} is day and month in either order.
_FORMATS = {
    r"^\d{4} \d\d? \d\d?$": "%Y %m %d",
    r"^\d\d? \d\d? \d{4}$": "{} %Y",
    r"^\d\d? \d\d? \d\d$": "{} %y",
    r"^\d\d? \p{L}{3,} \d{4}$": "%d %B %Y",
    r"^\d\d? \p{L}{3,} \d\d$": "%d %B %y",
    r"^\p{L}{3,} \d\d? \d{4}$": "%B %d %Y",
    r"^[12]\d{3} \d\d$": "%Y %m",
    r"^\p{L}{3,} \d{4}$": "%B %Y",
}
_SERIAL_OF_1970 = 25_569
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")


def read_dates(text: pl.Series, day_first: bool | None) -> pl.Series:
    """Stripped text as datetimes, null where it is none. Times with a zone are turned into UTC."""
    if text.drop_nulls().head(1).str.contains(r"^\d{4}-\d\d-").all():
        for iso in _ISO_FORMATS:
            moments = text.str.to_datetime(iso, time_unit="us", strict=False, cache=False)
            if moments.null_count() == text.null_count():
                return moments
    parts = text.str.extract_groups(_TIME).struct.unnest()
    days = parts["day"].str.replace_all(r"[-/., ]+", " ").alias(text.name)
    orders = {True: "%d %m", False: "%m %d"}
    if day_first is None and text.str.contains(r"^\d\d?\.\d\d?\.").any():
        day_first = True
    readings = [_days(days, order) for first, order in orders.items() if day_first in (None, first)]
    best, other = min(readings, key=pl.Series.null_count), max(reversed(readings), key=pl.Series.null_count)
    differs = best != other
    if best.null_count() == other.null_count() and 2 * best.count() > text.count() and not best.equals(other):
        example = text.filter(differs)[0] if differs.any() else text.drop_nulls()[0]
        raise ValueError(
            f"In column {text.name!r}, {example!r} may have the day or the month first. "
            "Say which: --day-first or --month-first."
        )
    return (best + parts.select(_time_of_day()).to_series()).alias(text.name)


def serial_dates(numbers: pl.Series) -> pl.Series | None:
    """A spreadsheet's days since 1899 as datetimes, if all lie between about 1927 and 2119."""
    if not numbers.count() or not numbers.is_between(10_000, 80_000).all():
        return None
    return ((numbers - _SERIAL_OF_1970) * 86_400e6).round().cast(pl.Int64).cast(pl.Datetime("us"))


def _days(days: pl.Series, order: str) -> pl.Series:
    found = pl.repeat(None, len(days), dtype=pl.Datetime("us"), eager=True)
    for shape, form in _FORMATS.items():
        fits = days.str.contains(shape)
        if fits.any():
            dates = days.set(~fits, None).str.to_date(form.format(order), strict=False)
            found = found.fill_null(dates.cast(found.dtype))
    return found


def _time_of_day() -> pl.Expr:
    hour, minute, second, hours, minutes = (
        pl.col(part).cast(pl.Float64).fill_null(0)
        for part in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    ahead = (hours * 60 + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return pl.duration(
        microseconds=(((hour * 60 + minute - ahead) * 60 + second) * 1e6).round().cast(pl.Int64)
    )
