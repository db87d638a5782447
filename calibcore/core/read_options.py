"""What a user can say about a file, where the file does not say it itself."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal, Self, get_args

from calibcore.core.flags import Flag, from_keywords, setting_types, to_flags
from calibcore.errors import InputError

FileScale = Literal["probability", "percent", "out-of-10", "logit", "log-probability"]
Meaning = Literal["positive", "top-label"]
RequestedSignal = Literal["margin", "entropy", "recalibrated"]
Conditions = tuple[tuple[str, str], ...]
"""(column, value) pairs. A row must match each column named, in any of its values."""
Name = str | None
Names = tuple[str, ...]

SCALES: tuple[FileScale, ...] = get_args(FileScale)
MEANINGS: tuple[Meaning, ...] = get_args(Meaning)
REQUESTED_SIGNALS: tuple[RequestedSignal, ...] = get_args(RequestedSignal)

_input = partial(Flag, "input")
_structure = partial(Flag, "structure")
_signal = partial(Flag, "confidence signals")


@dataclass(frozen=True)
class ReadOptions:
    """One field for each input option. What is left unset is inferred; "" means "no column"."""

    labels: Annotated[Name, _input("FILE", "a second file of labels, matched by id or row")] = None
    label: Annotated[Names, _input("COL", "the outcome; a list for one-hot ones", commas=True)] = ()
    outcome: Annotated[Name, _input('"A OP B"', 'the event, such as "score1 > score2"')] = None
    missing_label: Annotated[Name, _input("VALUE", "what a blank or absent label means")] = None
    score: Annotated[Names, _input("COL", "a model's scores")] = ()
    classes: Annotated[
        Names, _input("COL,...", "a column for each class, or one column of lists", commas=True)
    ] = ()
    class_names: Annotated[
        Names, _input("NAME,...", "the classes, in the order of their scores", commas=True)
    ] = ()
    predicted: Annotated[Name, _input("COL", "the predicted class, beside its confidence")] = None
    scale: Annotated[FileScale | None, _input("", "what the scores are")] = None
    meaning: Annotated[Meaning | None, _input("", "the class that a lone score is for")] = None
    positive: Annotated[Name, _input("VALUE", "the label that counts as the event")] = None
    first_label: Annotated[Literal[0, 1] | None, _input("", "the first class's number")] = None
    multi_label: Annotated[bool, _input("", "each class is an independent label")] = False
    weight: Annotated[Name, _input("COL", "sampling weights")] = None
    negatives_kept: Annotated[float | None, _input("X", "the share left by down-sampling")] = None
    count: Annotated[Name, _input("COL", "how many cases each row stands for")] = None
    events: Annotated[Name, _input("COL", "how many of those cases were events")] = None
    task_by: Annotated[Name, _input("COL", "the name of each row's task or question")] = None
    model_by: Annotated[Name, _input("COL", "the name of each row's model")] = None
    id: Annotated[Name, _input("COL", "what identifies a case across files and models")] = None
    ignore: Annotated[Names, _input("COL", "give this column no role")] = ()
    sheet: Annotated[Name, _input("NAME", "a sheet of a workbook, or part of an archive")] = None
    where: Annotated[Conditions, _input("COL=VALUE", "keep only the matching rows")] = ()
    skip_invalid: Annotated[bool, _input("", "leave out rows with impossible values")] = False
    renormalise: Annotated[bool, _input("", "divide class probabilities by their sum")] = False

    cluster: Annotated[Name, _structure("COL", "the subject that several rows share")] = None
    group: Annotated[Names, _structure("COL", "a group, whatever its values suggest")] = ()
    split_by: Annotated[Name, _structure("COL", "marks the fitting and the test rows")] = None
    time: Annotated[Name, _structure("COL", "each row's date or period")] = None
    date_format: Annotated[Name, _structure("FORMAT", "of the dates, such as %d/%m/%Y")] = None
    follow_up: Annotated[Name, _structure("COL", "the time to the event or to censoring")] = None
    horizon: Annotated[float | None, _structure("X", "the time that the scores are for")] = None
    survival: Annotated[bool, _structure("", "the scores are for no event by the horizon")] = False

    tokens: Annotated[Name, _signal("COL", "each answer's list of token log-probabilities")] = None
    samples: Annotated[Name, _signal("COL", "each question's list of sampled answers")] = None
    member: Annotated[Name, _signal("COL", "in a long table, each row's ensemble member")] = None
    embeddings: Annotated[Name, _signal("COL|FILE", "each case's embedding")] = None
    reference: Annotated[Name, _signal("FILE", "reference embeddings, for the density")] = None
    ranking: Annotated[Names, _signal("COL", "a score that only ranks; higher is surer")] = ()
    uncertainty: Annotated[Names, _signal("COL", "the same, where lower is surer")] = ()
    signals: Annotated[
        tuple[RequestedSignal, ...],
        _signal("", "more signals to derive", commas=True),
    ] = ()
    words: Annotated[
        tuple[tuple[str, float | None], ...],
        _signal("PHRASE=VALUE", "what a word such as likely is worth; no value leaves it unread"),
    ] = ()

    need_labels: bool = True
    """If False, labels are kept only where all are usable, and never cost a row."""

    def __post_init__(self) -> None:
        words = {phrase.strip().casefold(): value for phrase, value in self.words}
        object.__setattr__(self, "words", tuple(words.items()))
        for phrase, value in self.words:
            if value is not None and not 0 <= value <= 1:
                raise InputError(f"The value of {phrase!r} must lie between 0 and 1.")
        if self.negatives_kept is not None and not 1e-9 <= self.negatives_kept <= 1:
            raise InputError("The share of negatives kept is above 0 and up to 1, such as 0.1.")
        if self.score and self.classes:
            raise InputError("Give either score columns or class columns, not both.")

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From loose keywords: a name or a list for columns, and a mapping for pairs."""
        return cls(**from_keywords(options, setting_types(ReadOptions)))

    def with_defaults(self, **known: Any) -> Self:
        """With what a file's layout or a saved map settles, wherever the user has not chosen."""
        unset = {name for name in known if getattr(self, name) == getattr(ReadOptions, name)}
        unset -= {"score", "classes"} if self.score or self.classes else set()
        return replace(self, **{name: known[name] for name in unset})

    def as_arguments(self) -> list[str]:
        """The command-line flags that give these options, not yet quoted for a shell."""
        return to_flags(self)
