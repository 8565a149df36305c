"""An experiment from a TOML file, from options, or from both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from refine import limits
from refine.errors import InputError, unknown
from refine.optimizing.method import Method
from refine.runner.experiment import Experiment, ModelEntry, StrategyEntry
from refine.runner.experiment_paths import resolved
from refine.suites import check_known, load_suite, select
from refine.toml_files import TomlFile, blaming
from refine.values import Value
from refine.verifiers.settings import VerifierSettings

Settings = TypeVar("Settings", bound=Value)

_NO_MODEL = "name a model, such as --model openai/gpt-4o-mini"
_SWEPT = {"model": "models", "temperature": "temperatures", "level": "levels"}
_TABLES: dict[str, type[Value]] = {"verifier": VerifierSettings, "models": ModelEntry, "strategies": StrategyEntry}
_KEYS = {*Experiment.model_fields, *ModelEntry.model_fields, *_SWEPT, *_SWEPT.values()}


def load_experiment(file: Path | None, given: Mapping[str, Any]) -> Experiment:
    """The file's settings, overridden by those given. Its paths are relative to the file."""
    toml = TomlFile.read(file) if file else None
    stored = {"name": toml.path.stem, **resolved(toml)} if toml else {}
    settings = {**_plural(stored, toml), **_plural(given, None)}
    if isinstance(stored.get("verifier"), dict) and (changed := _verifier_fields(given)) is not None:
        settings["verifier"] = {**stored["verifier"], **changed}
    if isinstance(entries := settings.get("strategies"), list | tuple):
        settings["strategies"] = [entry if isinstance(entry, dict) else {"strategy": entry} for entry in entries]
    try:
        experiment = Experiment(**_swept(settings, _plural(given, None)))
    except ValidationError as error:
        raise _explained(error, toml, stored, given) from None
    with blaming(None if "samples" in given else toml, ("samples",)):
        limits.check_count("samples", experiment.samples, limits.SAMPLES, "for a task")
    if toml and "suite" in stored and "suite" not in given:
        with blaming(toml, ("suite",)):
            check_known(experiment.suite)
    if toml and experiment.tasks and "tasks" not in given:
        _check_tasks(toml, experiment)
    return experiment.without_twins()


def _verifier_fields(given: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The fields of the verifier that the caller set. None if what was given is no table of them."""
    if isinstance(verifier := given.get("verifier") or {}, VerifierSettings):
        return verifier.model_dump(exclude_unset=True)
    return verifier if isinstance(verifier, Mapping) else None


def _check_tasks(toml: TomlFile, experiment: Experiment) -> None:
    suite = load_suite(experiment.suite)
    known = {task.id for task in suite.tasks}
    for position, task in enumerate(experiment.tasks):
        if task not in known:
            with blaming(toml, ("tasks", position), task):
                select(suite, [task])


def _plural(settings: Mapping[str, Any], toml: TomlFile | None) -> dict[str, Any]:
    """`model = M` is short for `models = [M]`, and so for the temperature and the level."""
    for key in settings:
        with blaming(toml, (key,)):
            if key in VerifierSettings.model_fields and key not in _KEYS and toml:
                raise InputError(f"{key!r} belongs under [verifier]")
            if key not in _KEYS:
                raise unknown("setting", key, _KEYS)
    result = dict(settings)
    for one, many in _SWEPT.items():
        with blaming(toml, (one if one in result else many,)):
            if one in result and many in result:
                raise InputError(f"give {one} or {many}, not both")
            if one in result:
                if isinstance(result[one], list | tuple):
                    raise InputError(f"{one} takes one value; for a sweep, write {many}")
                result[many] = [result.pop(one)]
            if many in result and not (isinstance(result[many], list | tuple) and result[many]):
                raise InputError(f"{many} must be a list of at least one")
    return result


def _swept(settings: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A model's own table overrides the file's shared settings, and options override both."""
    shared = {key: settings.pop(key) for key in ModelEntry.model_fields if key in settings}
    forced = {key: given[key] for key in shared.keys() & given.keys()}
    temperatures = settings.pop("temperatures", [None])
    if "models" not in settings:
        raise InputError(_NO_MODEL)
    models = []
    for entry in settings["models"]:
        own = entry if isinstance(entry, dict) else {"model": entry}
        fixed = "temperature" in own and "temperatures" not in given
        for temperature in [own["temperature"]] if fixed else temperatures:
            models.append({**shared, **own, **forced, "temperature": temperature})
    return {**settings, "models": models}


def checked(kind: type[Settings], given: Mapping[str, Any]) -> Settings:
    """The settings of another command, with the same messages as an experiment's."""
    for key in given.keys() - kind.model_fields:
        raise unknown("setting", key, kind.model_fields)
    if "model" in kind.model_fields and "model" not in given:
        raise InputError(_NO_MODEL)
    try:
        return kind(**given)
    except ValidationError as error:
        raise _explained(error, None, {}, given) from None


def _explained(error: ValidationError, toml: TomlFile | None, stored: Mapping, given: Mapping) -> InputError:
    # A misspelt key also makes the right one go missing, so it is reported first.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key, *rest = (part for part in problem["loc"] if isinstance(part, str))
    names = rest if key == "models" and rest else [key, *rest]
    spellings = {names[0], _SWEPT.get(names[0]), "level" if key == "levels" else None}
    is_given = bool(spellings & given.keys())
    if key == "verifier" and key in stored and (changed := _verifier_fields(given)) is not None:
        is_given = bool(rest) and rest[0] in changed
    place = f"{_place(toml, [key, *rest], problem['input'])}: " if toml and not is_given else ""
    if problem["type"] == "extra_forbidden":
        if place and names[-1] in _KEYS:
            return InputError(f"{place}{names[-1]!r} is not a setting of {key}; move it above the first [table]")
        table = Method if "optimize" in rest[:-1] else _TABLES[key]
        return InputError(f"{place}{unknown('setting', names[-1], table.model_fields)}")
    message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
    return InputError(f"{place}{'.'.join(names)}: {message}")


def _place(toml: TomlFile, keys: list[str], value: object) -> str:
    """Short forms and sweeps move a setting, so it is found again by its key, its value and its table."""
    spellings = {keys[-1], {**_SWEPT, "strategy": "strategies", "levels": "level"}.get(keys[-1])}
    likeness = {}
    for address, written in toml.values():
        path = [key for key in address if isinstance(key, str)]
        if path[-1] in spellings:
            likeness[address] = (written == value, path == keys)
    if likeness:
        return toml.place(max(likeness, key=likeness.__getitem__))
    return toml.place((keys[0],))
