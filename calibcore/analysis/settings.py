"""The `Analysis`: which files, how they are read, and every setting. It holds no data.

A field's name is also its flag, its key in a saved file and its key in a link. Saved files leave
out what is at its default, so a field can be added freely, but never renamed or given another
default.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Annotated, Any, Literal, Self

from calibcore.core.binning import DEFAULT_BINS, Binning, Closed, Scheme
from calibcore.core.flags import Flag, setting_types
from calibcore.core.flags import changed as changed
from calibcore.core.read_options import Conditions, Name, Names, ReadOptions
from calibcore.errors import InputError

Period = Literal["day", "week", "month", "quarter", "year"]
Section = Literal[
    "measures",
    "bins",
    "sensitivity",
    "models",
    "classes",
    "groups",
    "time",
    "recalibration",
    "distributions",
    "decisions",
    "shift",
]

_analysis = partial(Flag, "analysis")
_findings = partial(Flag, "findings")
_fitting = partial(Flag, "recalibration")
_decisions = partial(Flag, "decisions")
_shift = partial(Flag, "shift")
_report = partial(Flag, "report")

_INFERRED = ReadOptions()
_READING = setting_types(ReadOptions)
# The reading options that may name a file.
SIDE_FILES = ("labels", "embeddings", "reference")
# Giving one of these takes back the others.
_RIVALS = {
    "score": ("classes",),
    "classes": ("score",),
    "scheme": ("edges",),
    "bins": ("edges",),
    "edges": ("scheme", "bins"),
    "fit_file": ("fit_where", "split"),
    "fit_where": ("fit_file", "split"),
    "split": ("fit_file", "fit_where"),
}


@dataclass(frozen=True)
class Analysis:
    """None, or an empty tuple, leaves the choice to the data."""

    files: Names = ()
    reading: ReadOptions = _INFERRED
    """With the row filter, `where`."""

    task: Annotated[Name, _analysis("NAME", "which task, where there are several")] = None
    model: Annotated[Name, _analysis("NAME", "which model, where there are several")] = None
    view: Annotated[Name, _analysis("NAME", "positive, top-label or a class")] = None
    bins: Annotated[int | Literal["auto"] | None, _analysis("N", "1 to 1000, or auto (15)")] = None
    scheme: Annotated[Scheme | None, _analysis("", "how to bin")] = None
    edges: Annotated[tuple[float, ...], _analysis("E,...", "your own bin edges", commas=True)] = ()
    closed: Annotated[Closed, _analysis("", "the side of a bin that holds its edge")] = "left"
    tolerance: Annotated[float | None, _analysis("X", "the average error that you accept")] = None

    period: Annotated[Period | None, _findings("", "the unit of time to search by")] = None
    search: Annotated[Names, _findings("COL", "look for groups in these columns only")] = ()
    codes: Annotated[Names, _findings("COL", "group these numbers by value")] = ()
    ranges: Annotated[Names, _findings("COL", "group these numbers by range")] = ()

    split: Annotated[
        Literal["auto", "folds", "time"],
        _fitting("", "which rows to hold out (auto follows a split column or a drift)"),
    ] = "auto"
    fit_where: Annotated[Conditions, _fitting("COL=VALUE", "fit on these rows")] = ()
    score_where: Annotated[Conditions, _fitting("COL=VALUE", "score these rows")] = ()
    fit_file: Annotated[Names, _fitting("FILE", "fit on this file")] = ()
    fit_file_reading: Annotated[
        ReadOptions, _fitting("OPTION=VALUE", "an input option for that file alone")
    ] = _INFERRED
    feature: Annotated[Names, _fitting("COL", "a column that the map may use")] = ()
    top_label: Annotated[bool, _fitting("", "fit yes/no methods to the top label alone")] = False
    plain: Annotated[bool, _fitting("", "vector and matrix scaling without a penalty")] = False
    no_groups: Annotated[bool, _fitting("", "offer no map that uses a group")] = False
    refit_all: Annotated[bool, _fitting("", "ship a map refitted on the scored rows too")] = False

    threshold: Annotated[float | None, _decisions("X", "the risk at which to act")] = None
    target_accuracy: Annotated[float, _decisions("X", "for the answers that are kept")] = 0.95
    coverage: Annotated[float, _decisions("X", "of the prediction sets")] = 0.9
    per_class: Annotated[bool, _decisions("", "reach that coverage in each class")] = False
    recalibrate_by: Annotated[Name, _decisions("METHOD", "to compare in net benefit")] = None
    abstain_by: Annotated[Name, _decisions("NAME", "the model or signal to abstain by")] = None

    target: Annotated[Names, _shift("FILE", "predictions on new cases, labelled or not")] = ()
    target_reading: Annotated[
        ReadOptions, _shift("OPTION=VALUE", "an input option for that file alone")
    ] = _INFERRED
    shift_method: Annotated[
        Literal["classifier", "bins", "priors", "given"] | None, _shift("", "how to weight rows")
    ] = None
    shift_column: Annotated[Names | None, _shift("COL", "a column for the classifier")] = None
    shift_weight: Annotated[Name, _shift("COL", "your own importance weights")] = None

    title: Annotated[str, _report("TEXT", "the report's title")] = "Calibration report"
    notes: Annotated[str, _report("TEXT", "your own words, as plain text")] = ""
    sections: Annotated[
        tuple[Section, ...] | None, _report("", "what follows page one", commas=True)
    ] = None
    group_by: Annotated[Names, _report("COL", "add a table of this column's groups")] = ()
    show_rows: Annotated[bool, _report("", "list individual rows of the worst bin")] = False

    def __post_init__(self) -> None:
        self.binning(lambda: DEFAULT_BINS)
        if self.tolerance is not None and not 0 < self.tolerance <= 1:
            raise InputError("The tolerance is a share above 0 and up to 1, such as 0.02.")
        for name in ("threshold", "target_accuracy", "coverage"):
            if (rate := getattr(self, name)) is not None and not 0 < rate < 1:
                raise InputError(f"The {name.replace('_', ' ')} must lie between 0 and 1.")

    @property
    def where(self) -> Conditions:
        return self.reading.where

    @property
    def has_binning(self) -> bool:
        return bool(self.bins is not None or self.scheme or self.edges)

    def binning(self, automatic_count: Callable[[], int]) -> Binning:
        count = automatic_count() if self.bins == "auto" else self.bins
        scheme = self.scheme or "equal-width"
        return Binning.of(DEFAULT_BINS if count is None else count, scheme, self.closed, self.edges)

    def setting(self, name: str) -> Any:
        """A field of this, or of its reading."""
        return getattr(self.reading if name in _READING else self, name)

    def edited(self, **changes: Any) -> Self:
        """With some of `SETTINGS` changed.

        >>> Analysis(edges=(0.5,)).edited(bins=10, positive="spam").edges
        ()
        """
        given = [name for name, value in changes.items() if value != SETTINGS[name]]
        changes = {r: SETTINGS[r] for name in given for r in _RIVALS.get(name, ())} | changes
        read = {name: changes.pop(name) for name in list(changes) if name in _READING}
        reading = replace(changes.pop("reading", self.reading), **read)
        return replace(self, reading=reading, **changes)

    def with_binning(self, binning: Binning) -> Self:
        if binning.edges:
            return self.edited(edges=binning.edges, closed=binning.closed)
        return self.edited(bins=binning.n_bins, scheme=binning.scheme, closed=binning.closed)

    def with_files(self, names: Sequence[str]) -> Self:
        """For next month's files. Last month's labels must not be read beside them."""
        gone = set(self.files) - set(names)
        stale = {option: None for option in SIDE_FILES if self.setting(option) in gone}
        return self.edited(files=tuple(names), **stale)

    def renamed(self, name_of: Callable[[str], str]) -> Self:
        """With each file's name passed through `name_of`."""
        lists = {key: tuple(map(name_of, getattr(self, key))) for key in _FILE_LISTS}
        sides = {key: name_of(name) for key in SIDE_FILES if (name := self.setting(key))}
        return self.edited(**lists, **sides)

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every name that may be a file's. No output may overwrite one."""
        sides = filter(None, map(self.setting, SIDE_FILES))
        return (*self.files, *sides, *self.fit_file, *self.target)


_FILE_LISTS = ("files", "fit_file", "target")
SETTINGS = {each.name: each.default for each in (*fields(ReadOptions), *fields(Analysis))}
"""The default of everything that `Analysis.edited` takes."""
SETTING_TYPES = _READING | setting_types(Analysis)
