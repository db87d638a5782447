"""Give derived signals, and columns that only rank, their roles beside the file's own scores."""

from dataclasses import replace

from calibcore.core.phrases import quoted
from calibcore.core.read_options import FileScale, ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.reading.formats.sheet import Derivation, Sheet
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles.inference import infer_roles
from calibcore.reading.roles.profile import Profile
from calibcore.reading.signals import names
from calibcore.reading.signals.derived import MAJORITY_RIGHT, RESPONSE_RIGHT
from calibcore.reading.vocabulary import is_called
from calibcore.signals.ensembles import MEAN

_OWN_GRADES = (MAJORITY_RIGHT, RESPONSE_RIGHT)


def infer_all_roles(sheet: Sheet, options: ReadOptions) -> Roles:
    columns = Profile.of(sheet, options)
    member = [columns[options.member].name] if options.member else []
    derived = [signal for signal in sheet.derivations if signal.name not in columns.ignored]
    found = [*derived, *_ranking_columns(sheet, columns, options)]
    if not found:
        return infer_roles(sheet.without(member), options)

    inputs = {name for signal in found for name in (signal.name, signal.source)}
    inputs |= {name for name in _OWN_GRADES if name in sheet.frame}
    plain = sheet.without([*inputs, *member])
    chosen = [n if n == MEAN else columns[n].name for n in (*options.score, *options.classes)]
    own = tuple(name for name in chosen if name not in inputs and name != MEAN)
    options = replace(
        options,
        label=tuple(name for name in options.label if name not in _OWN_GRADES),
        score=own if options.score else (),
        classes=own if options.classes else (),
    )
    wanted = _wanted(found, chosen, options)
    has_models = any(not signal.only_ranks for signal in wanted)
    is_settled = bool(chosen) and not own
    roles = infer_roles(plain, options, "none" if is_settled else "named" if has_models else "any")
    if not wanted and not roles.models:
        raise _whose_grade(found[0])

    def labelled(signal: Derivation) -> ModelColumns:
        alone = plain
        for name in filter(None, (signal.name, signal.label)):
            alone = alone.with_column(name, sheet.frame[name])
        return _labelled(signal, alone, options)

    models = (*(labelled(signal) for signal in wanted if not signal.only_ranks), *roles.models)
    rankings = tuple(
        _following(signal, models[0]) if models and not signal.label else labelled(signal)
        for signal in wanted
        if signal.only_ranks and options.need_labels
    )
    return replace(roles, models=models, rankings=rankings, inputs=frozenset(inputs))


def _ranking_columns(sheet: Sheet, columns: Profile, options: ReadOptions) -> list[Derivation]:
    """Those that the user named; and those named like entropy, if chosen or beside a grade."""
    is_doubt = {columns[name].name: False for name in options.ranking}
    is_doubt |= {columns[name].name: True for name in options.uncertainty}
    derived = {signal.name for signal in sheet.derivations}
    for column in columns:
        only_ranks = names.is_doubt(column.name) or is_called(column.name, "ranking")
        if only_ranks and column.name not in derived and column.is_numeric:
            is_chosen = column.name in options.score
            if options.scale is None if is_chosen else any(c.is_verdict for c in columns):
                is_doubt.setdefault(column.name, names.is_doubt(column.name))
    return [
        Derivation(name, name, "uncertainty" if doubt else "ranking")
        for name, doubt in is_doubt.items()
        if name not in derived
    ]


def _wanted(found: list[Derivation], chosen: list[str], options: ReadOptions) -> list[Derivation]:
    def is_chosen(signal: Derivation) -> bool:
        is_mean = signal.kind == "members" and MEAN in chosen
        return signal.name in chosen or signal.source in chosen or is_mean

    if not chosen:
        return [signal for signal in found if not (signal.is_optional and options.need_labels)]
    sources = {signal.source for signal in found if is_chosen(signal)}
    of_models = {signal.source for signal in found if not signal.only_ranks}
    kept = sources | {signal.source for signal in found} - of_models
    return [s for s in found if is_chosen(s) or (s.only_ranks and s.source in kept)]


def _whose_grade(vote: Derivation) -> Ambiguity:
    return Ambiguity(
        f"{quoted(vote.source)} holds sampled answers, but no column has the right answer. Add "
        "one named 'answer'. Or does the file already grade the majority answer?",
        [Answer("Yes, its grades are for the majority answer", {"score": (vote.name,)})],
    )


def _labelled(signal: Derivation, sheet: Sheet, options: ReadOptions) -> ModelColumns:
    scores = (signal.name,)
    if signal.kind == "members":
        is_per_class = Profile(sheet.frame)[signal.name].is_list
        alone = replace(options, score=scores * (not is_per_class), classes=scores * is_per_class)
        return replace(infer_roles(sheet, alone).models[0], members=signal.source)
    # As a logit, any real number passes the checks that every score column gets.
    scale: FileScale = "logit" if signal.only_ranks else "probability"
    options = replace(options, scale=scale)
    if signal.label:
        options = replace(options, label=(signal.label,), predicted="", positive=None)
    is_open = signal.kind == "stated" and not signal.label
    meaning = options.meaning if is_open else "top-label"
    options_of_signal = replace(options, score=scores, classes=(), meaning=meaning)
    model = infer_roles(sheet, options_of_signal).models[0]
    model = model if is_open and meaning else _graded(model, options)
    if signal.only_ranks:
        return replace(model, is_negated=signal.kind == "uncertainty")
    return replace(model, name=signal.source if signal.kind == "stated" else signal.name)


def _graded(model: ModelColumns, options: ReadOptions) -> ModelColumns:
    """Right answers of yes and no must not pass for grades."""
    is_graded = model.meaning != "top-label" or model.predicted or options.label
    if is_graded or not model.label or names.truth_rank(model.label[0]) is None:
        return model
    if not options.need_labels:
        return replace(model, label=())
    raise Ambiguity(
        f"Does {quoted(model.label[0])} say whether each answer was right? If it is the right "
        "answer itself, add a column 'correct', or the model's own answer as 'response'.",
        [Answer("Yes, it is the grade", {"label": model.label})],
    )


def _following(signal: Derivation, model: ModelColumns) -> ModelColumns:
    """A signal is judged by the first model's answers; with no label, by its top class."""
    graded = model if model.meaning == "top-label" else ModelColumns("", (), meaning="top-label")
    is_negated = signal.kind == "uncertainty"
    return replace(
        graded, name=signal.name, scores=(signal.name,), scale="logit", is_negated=is_negated
    )
