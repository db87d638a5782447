"""What is being measured, in a few short phrases: file, model, outcome, rows and filter."""

from calibcore.analysis import Study
from calibcore.core.filtering import described
from calibcore.core.phrases import counted
from calibcore.display.importing import file_names


def subject(study: Study, *, of_every_task: bool = False) -> list[str]:
    """Plain text that holds users' names."""
    where = study.analysis.where
    files = file_names([source.name for source in study.dataset.sources] or study.analysis.files)
    narrowed = [f"filter: {described(where)}"] if where else []
    if (kept := study.analysis.reading.negatives_kept) and kept < 1:
        narrowed.insert(0, f"negatives weighted ×{1 / kept:g}")
    if of_every_task:
        return [
            files,
            counted(len(study.of_each_task) + len(study.whole.unscored), "task"),
            *narrowed,
        ]
    return [
        files,
        *([f"task: {study.task}"] if study.task else []),
        *([f"model: {study.model}"] if study.model != study.task else []),
        f"outcome: {outcome(study)}".replace("outcome: outcome is", "outcome is", 1),
        rows_measured(study),
        *follow_up_counts(study),
        *narrowed,
    ]


def outcome(study: Study) -> str:
    roles, event = study.dataset.roles, study.view.event
    own = [model.label for model in roles.models if model.name == study.model]
    columns = own[0] if own else roles.label_columns
    column = columns[0] if len(columns) == 1 else roles.events
    if event is None:
        return f"right or wrong, judged by {column}" if column else "right or wrong"
    happened = f"{column} is {event}" if column and not roles.events else column or event
    if study.dataset.options.outcome:  # The column is named after the comparison.
        happened = f"{column}" if event == "1" else f"not ({column})"
    by = f" by {study.dataset.options.horizon:g} in {roles.follow_up}" if roles.follow_up else ""
    return happened + by


def rows_measured(study: Study) -> str:
    """The chosen model's own, such as "3,000 of 9,000 rows from 300 questions"."""
    predictions, whole = study.predictions, study.unfiltered.models[study.model]
    rows = predictions.sampling.described(len(predictions))
    total = whole.sampling.n_enrolled(len(whole))
    is_whole = predictions.sampling.n_enrolled(len(predictions)) == total
    return rows if is_whole else rows.replace(" ", f" of {total:,} ", 1)


def follow_up_counts(study: Study) -> list[str]:
    """How follow-up ended by the horizon; empty where the outcomes are complete."""
    if (heads := study.predictions.sampling.headcount) is None:
        return []
    return [
        str(heads),
        *[f"{heads.unfollowed:,} not followed long enough"] * bool(heads.unfollowed),
    ]
