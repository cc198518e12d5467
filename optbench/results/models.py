"""A trained model as an `.npz` file of plain arrays, which opens without optbench and without pickle."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from optbench.data.preparation import Preparation
from optbench.errors import InputError


@dataclass(frozen=True)
class Model:
    weights: np.ndarray  # as trained, on prepared rows: (outputs, features + 1), with the intercept last
    preparation: Preparation
    classes: tuple[str, ...]
    loss: str
    loss_parameters: dict[str, float]


def model_path(folder: Path, run: str) -> Path:
    return folder / "models" / f"{run}.npz"


def write_model(folder: Path, run: str, model: Model) -> None:
    coef, intercept = model.preparation.in_file_units(model.weights[:, :-1], model.weights[:, -1])
    single = len(coef) == 1
    archive = io.BytesIO()  # each of zipfile's many small writes would wait for the threads that train
    np.savez(
        archive,
        coef=coef[0] if single else coef,
        intercept=intercept[0] if single else intercept,
        features=np.array(model.preparation.features, str),
        classes=np.array(model.classes, str),
        # Far from zero, a column's units cost digits; so predictions use the weights as trained.
        trained=model.weights,
        preparation=np.bytes_(model.preparation.to_json().encode()),
        loss=json.dumps({"name": model.loss, **model.loss_parameters}),
    )
    path = model_path(folder, run)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(archive.getbuffer())


def read_model(folder: Path, run: str) -> Model:
    path = model_path(folder, run)
    try:
        with path.open("rb") as stream, np.load(stream) as stored:
            loss = json.loads(stored["loss"].item())
            preparation = Preparation.from_json(stored["preparation"].item().decode())
            return Model(stored["trained"], preparation, tuple(stored["classes"].tolist()), loss.pop("name"), loss)
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged. Run its config again.") from error
