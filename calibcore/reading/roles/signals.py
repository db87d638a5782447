"""Give derived signals, and columns that only rank, their roles beside the file's own scores."""

from dataclasses import replace

import numpy as np

from calibcore.core.phrases import listed, quoted
from calibcore.core.read_options import FileScale, ReadOptions
from calibcore.core.roles import ModelColumns, Roles
from calibcore.errors import InputError
from calibcore.reading import outcomes
from calibcore.reading.formats.sheet import Derivation, Sheet
from calibcore.reading.questions import Ambiguity, Answer
from calibcore.reading.roles import evidence
from calibcore.reading.roles.inference import infer_roles
from calibcore.reading.roles.profile import Column, Profile
from calibcore.reading.roles.scores import Scores
from calibcore.reading.signals import names
from calibcore.reading.signals.grades import MAJORITY_RIGHT, RESPONSE_RIGHT, Grader, grades_in
from calibcore.reading.vocabulary import Trust, is_called, is_confidence, words
from calibcore.signals.ensembles import MEAN

_OWN_GRADES = (MAJORITY_RIGHT, RESPONSE_RIGHT)


def infer_all_roles(sheet: Sheet, options: ReadOptions) -> Roles:
    columns = Profile.of(sheet, options)
    member = [columns[options.member].name] if options.member else []
    derived = [signal for signal in sheet.derivations if signal.name not in columns.ignored]
    found = [*derived, *_ranking_columns(sheet, columns, options)]
    if not derived and any(is_confidence(column.name) for column in columns):
        options = _by_the_judge(columns, options)
    if not found:
        return _with_summaries(infer_roles(sheet.without(member), options), columns, options)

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
    faults = list(dict.fromkeys(s.fault for s in found if s.fault and options.need_labels))
    wanted = [s for s in _wanted(found, chosen) if s.fault not in faults]
    has_models = any(not signal.only_ranks for signal in wanted)
    is_settled = bool(chosen) and not own
    roles = infer_roles(plain, options, "none" if is_settled else "named" if has_models else "any")
    if faults and not wanted and not roles.models:
        raise InputError(faults[0])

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
    roles = replace(roles, models=models, rankings=rankings, inputs=frozenset(inputs))
    roles = _without_copies(replace(roles, notes=(*roles.notes, *faults)), columns, chosen)
    return _with_summaries(roles, columns, options)


def _by_the_judge(columns: Profile, options: ReadOptions) -> ReadOptions:
    is_open = options.need_labels and not (options.label or options.predicted or options.meaning)
    judge = Grader(columns, options, None).judge if is_open else None
    if judge is None or judge.is_verdict:
        return options
    return replace(options, label=(judge.name,), predicted="", meaning="top-label")


def _without_copies(roles: Roles, columns: Profile, chosen: list[str]) -> Roles:
    """Signals with the same values and outcome are one, as those of one-token answers are."""

    def is_same(one: ModelColumns, other: ModelColumns) -> bool:
        if one.label != other.label or one.is_per_class or other.is_per_class or one.members:
            return False
        ours, theirs = (columns[model.scores[0]].numbers for model in (one, other))
        return np.allclose(ours, theirs, rtol=1e-6, atol=0, equal_nan=True)

    copies, notes = [], []
    for signals in roles.models, roles.rankings:
        for at, first in enumerate(signals):
            later = (m for m in signals[at + 1 :] if m not in copies and m.scores[0] not in chosen)
            if same := [model for model in later if is_same(first, model)]:
                copies += same
                titles = listed(model.name for model in same)
                notes.append(f"{quoted(first.name)} stands for {titles} too: they are identical.")
    return replace(
        roles,
        models=tuple(model for model in roles.models if model not in copies),
        rankings=tuple(model for model in roles.rankings if model not in copies),
        inputs=roles.inputs | {model.scores[0] for model in copies},
        notes=(*roles.notes, *notes),
    )


def _with_summaries(roles: Roles, columns: Profile, options: ReadOptions) -> Roles:
    """A confidence that is a function of a model's probabilities only ranks that model's cases."""
    rankings, notes = {signal.name: signal for signal in roles.rankings}, [*roles.notes]
    for name in filter(is_confidence, dict.fromkeys([*roles.unused_scores, *rankings])):
        own = Scores(name, [columns[name]], Trust.USUAL)
        for at, model in enumerate(roles.models if options.need_labels else ()):
            parts = columns.named(model.scores)
            scores = Scores(model.name, parts, Trust.USUAL, given_scale=model.scale)
            if own.summarises(scores) and (name in rankings or not own.equals(scores)):
                rankings[name] = replace(_following(Derivation(name, name), model), follows=at)
                source = listed(model.scores, 2)
                notes.append(f"{quoted(name)} is worked out from {source}, so it only ranks.")
                break
    if len(roles.models) == 1 and _may_be_rescaled(roles.models[0], columns):
        notes.append(
            f"{listed(roles.models[0].scores)} is judged as a probability. A decision model's may "
            "be rescaled, for k options, to (p − 1/k) / (1 − 1/k) or 1 − entropy / ln k, and then "
            "looks underconfident. Thresholds still hold; for calibration, save the probabilities."
        )
    unused = tuple(name for name in roles.unused_scores if name not in rankings)
    return replace(roles, rankings=(*rankings.values(),), unused_scores=unused, notes=(*notes,))


def _may_be_rescaled(model: ModelColumns, columns: Profile) -> bool:
    """A confidence beside a decision model's `choice`, or a standard error below the accuracy."""
    if model.is_per_class or model.scale != "probability" or not is_confidence(model.name):
        return False
    if any(words(column.name)[-1:] == ("choice",) for column in columns):
        return True
    if model.meaning != "top-label" or not model.label or names.is_stated(model.name):
        return False
    label = columns[model.label[0]].levels
    if model.predicted:
        right = outcomes.of_predictions(label, columns[model.predicted].levels).known
    else:
        right = outcomes.of_one_score(label, model).known
    gaps = (right - columns[model.scores[0]].numbers)[right >= 0]
    return bool(np.nansum(gaps) > np.sqrt(np.nansum(gaps**2)))


def _ranking_columns(sheet: Sheet, columns: Profile, options: ReadOptions) -> list[Derivation]:
    """Those that the user named; and those named like entropy, if chosen or borne out."""
    is_doubt = {columns[name].name: False for name in options.ranking}
    is_doubt |= {columns[name].name: True for name in options.uncertainty}
    derived = {signal.name for signal in sheet.derivations}
    for column in columns:
        only_ranks = names.is_doubt(column.name) or is_called(column.name, "ranking")
        if only_ranks and column.name not in derived and column.is_numeric:
            is_chosen = column.name in options.score
            if options.scale is None if is_chosen else _ranks_grades(column, columns):
                is_doubt.setdefault(column.name, names.is_doubt(column.name))
    return [
        Derivation(name, name, "uncertainty" if doubt else "ranking")
        for name, doubt in is_doubt.items()
        if name not in derived
    ]


def _ranks_grades(column: Column, columns: Profile) -> bool:
    """An entropy may be an image's, so the surer answers must be right more often."""
    sureness = evidence.ranks(column.numbers) * (-1 if names.is_doubt(column.name) else 1)
    grades = (np.nan_to_num(grades_in(c.sample), nan=-1) for c in columns if c.is_verdict)
    found = (evidence.of_scores(sureness, own.astype(np.intp)) for own in grades)
    return any(own.is_related or not own.can_tell for own in found)


def _wanted(found: list[Derivation], chosen: list[str]) -> list[Derivation]:
    def is_chosen(signal: Derivation) -> bool:
        is_mean = signal.kind == "members" and MEAN in chosen
        return signal.name in chosen or signal.source in chosen or is_mean

    if not chosen:
        return found
    sources = {signal.source for signal in found if is_chosen(signal)}
    of_models = {signal.source for signal in found if not signal.only_ranks}
    kept = sources | {signal.source for signal in found} - of_models
    return [s for s in found if is_chosen(s) or (s.only_ranks and s.source in kept)]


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
