"""What a user can say about a file, where the file does not say it itself."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args

from calibcore.errors import InputError

FileScale = Literal["probability", "percent", "out-of-10", "logit", "log-probability"]
Meaning = Literal["positive", "top-label"]

SCALES: tuple[FileScale, ...] = get_args(FileScale)
MEANINGS: tuple[Meaning, ...] = get_args(Meaning)
REQUESTED_SIGNALS = ("margin", "entropy", "recalibrated")

_REPEATED = ("score", "ranking", "uncertainty", "ignore", "group")


@dataclass(frozen=True)
class ReadOptions:
    """One field for each input option. What is left unset is inferred; "" means "no column"."""

    labels: str | None = None
    """The file that holds the labels: the name of one of the files given, or else a path."""
    label: tuple[str, ...] = ()
    """The column of outcomes, or one column for each class if they are one-hot."""
    outcome: str | None = None
    """A comparison that is the event, such as "score1 > score2"."""
    missing_label: str | None = None
    """What a blank label, or a row that the labels file lacks, counts as."""
    ignore: tuple[str, ...] = ()
    """Columns that get no role."""
    group: tuple[str, ...] = ()
    """Columns that are groups, whatever their values suggest."""
    split_by: str | None = None
    """The column that marks the fitting rows and the test rows."""
    score: tuple[str, ...] = ()
    """A column for each model."""
    classes: tuple[str, ...] = ()
    """One model's column for each class, or its one list-valued column."""
    class_names: tuple[str, ...] = ()
    """The class that each of those scores is for, as the labels write it."""
    predicted: str | None = None
    scale: FileScale | None = None
    meaning: Meaning | None = None
    """Whether a lone score is the positive class's probability or the top label's confidence."""
    positive: str | None = None
    first_label: int | None = None
    """The number, 0 or 1, by which the labels refer to the first class column."""
    multi_label: bool = False
    """Whether each class's score is for an independent label of its own."""
    weight: str | None = None
    count: str | None = None
    events: str | None = None
    model_by: str | None = None
    id: str | None = None
    """The column that identifies a case, across files and models."""
    cluster: str | None = None
    """The column of subjects whose rows are not independent."""
    time: str | None = None
    """The column of dates."""
    date_format: str | None = None
    """A `strptime` format for that column."""
    follow_up: str | None = None
    """The column with each row's time to its event, or to the end of its observation."""
    horizon: float | None = None
    """The time, in the unit of `follow_up`, by which the scores predict the event."""
    sheet: str | None = None
    where: tuple[tuple[str, str], ...] = ()
    """(column, value) pairs. A row must match each column named, in any of its values."""
    tokens: str | None = None
    """The column with a list of token log-probabilities for each answer."""
    samples: str | None = None
    """The column with a list of sampled answers for each question."""
    member: str | None = None
    """In a long table, the column that numbers an ensemble's members."""
    embeddings: str | None = None
    """The column or file of the cases' embeddings."""
    reference: str | None = None
    """The file of reference embeddings."""
    ranking: tuple[str, ...] = ()
    """Columns that only rank, where higher is more confident."""
    uncertainty: tuple[str, ...] = ()
    """Columns that only rank, where lower is more confident."""
    signals: tuple[str, ...] = ()
    """Any of `REQUESTED_SIGNALS`. The last adds held-out probabilities for those that only rank."""
    words: tuple[tuple[str, float | None], ...] = ()
    """Changes to the table of confidence words. None removes a phrase."""
    skip_invalid: bool = False
    renormalise: bool = False
    need_labels: bool = True
    """If False, labels are kept only where all are usable, and never cost a row."""

    def __post_init__(self) -> None:
        allowed = {"scale": SCALES, "meaning": MEANINGS, "first_label": (0, 1)}
        for name, choices in allowed.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of: {', '.join(map(str, choices))}.")
        if not set(self.signals) <= set(REQUESTED_SIGNALS):
            raise InputError(f"signals must be among: {', '.join(REQUESTED_SIGNALS)}.")
        for phrase, value in self.words:
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"The value of {phrase!r} must lie between 0 and 1.")
        if self.score and self.classes:
            raise InputError("Give either score columns or class columns, not both.")

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From loose keywords: a name or a list for columns, and a mapping for pairs."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & {"label", "classes", "class_names", "signals", *_REPEATED}:
            columns = [given[name]] if isinstance(given[name], str | int) else given[name]
            given[name] = tuple(map(str, columns))
        for name in given.keys() & {"positive", "missing_label"}:
            given[name] = str(given[name])
        words = dict(given.get("words", ()))
        given["words"] = tuple((phrase.strip().casefold(), words[phrase]) for phrase in words)
        where = given.get("where", ())
        given["where"] = tuple(
            (column, str(value))
            for column, values in (where.items() if isinstance(where, Mapping) else where)
            for value in (values if isinstance(values, list | tuple | set) else [values])
        )
        return cls(**given)

    def as_arguments(self) -> list[str]:
        """The command-line flags that give these options, not yet quoted for a shell."""
        arguments = []
        for field in fields(self):
            value, flag = getattr(self, field.name), "--" + field.name.replace("_", "-")
            if value == field.default or field.name == "need_labels":
                continue
            if value is True:
                arguments.append(flag)
                continue
            for text in _flag_values(field.name, value):
                arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return arguments


def _flag_values(name: str, value: Any) -> list[str]:
    if name == "where":
        return ["=".join(pair) for pair in value]
    if name == "words":
        return [f"{phrase}={'' if share is None else share}" for phrase, share in value]
    if name in _REPEATED:
        return list(value)
    return [",".join(value) if isinstance(value, tuple) else str(value)]
