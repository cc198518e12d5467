"""The `dataset` block of a config, for one dataset. Imports nothing heavy."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from optbench.data.builtin import DATASETS
from optbench.errors import InputError, suggestion

PLAIN_LISTS = frozenset({"drop", "features", "categorical"})
_FILE_KEYS = ("test_path", "format", "header", "target", "categorical")
_GENERATOR_KEYS = ("rows", "condition", "sparsity", "noise", "label_noise", "outliers", "corrupt")
_STRICT = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def _is_generator(name: object) -> bool:
    return isinstance(name, str) and name in DATASETS and DATASETS[name].is_generator


def plain_lists(name: object = None) -> frozenset[str]:
    """The keys whose list is one value, given `dataset.name`. A generator's `features` is a count."""
    return PLAIN_LISTS - {"features"} if _is_generator(name) else PLAIN_LISTS


class Split(BaseModel):
    """The shares of rows that are held out."""

    model_config = _STRICT

    validation: float = Field(default=0.2, ge=0, lt=1, description="The share of rows held out for validation.")
    test: float = Field(default=0.2, ge=0, lt=1, description="The share held out for testing; unused with test_path.")


class DatasetSpec(BaseModel):
    """Where the rows come from, and how they are split and scaled.

    A value of the wrong type raises pydantic's error; keys that do not fit together raise `InputError`.
    """

    model_config = _STRICT

    name: str | None = Field(None, description="A built-in dataset or a generator.")
    path: Path | None = Field(None, description="A CSV, LIBSVM or .npz file, relative to the config file.")
    test_path: Path | None = Field(None, description="A ready-made test file; then split.test is unused.")
    label: str | None = Field(None, description="What tables and figures call this dataset.")
    format: Literal["csv", "libsvm", "npz"] | None = Field(
        None, description="The file's format. Default: told from its content."
    )
    header: bool | None = Field(
        None, description="Whether a CSV's first row names the columns. Default: told from its content."
    )
    target: str | None = Field(None, description="The column to predict. Default: the last.")
    positive: str | None = Field(None, description="The positive class. Default: the later in sorted order.")
    drop: tuple[str, ...] = Field((), description="Columns to leave out.")
    features: tuple[str, ...] | int | None = Field(
        None, description="The columns to keep; for a generator, how many to make."
    )
    categorical: tuple[str, ...] = Field((), description="Columns to one-hot encode though they hold numbers.")
    split: Split | None = Field(Split(), description="Shares to hold out; none trains on all rows, in order.")
    standardize: bool | None = Field(
        None, description="Scale numeric columns. Default: true, but false for sparse files and generators."
    )
    seed: int = Field(0, ge=0, description="Fixes the split and a generator's rows.")

    rows: int | None = Field(None, description="Generator: how many rows, before the split.")
    condition: float | None = Field(None, description="Generator: the covariance's condition number.")
    sparsity: float | None = Field(None, description="Generator: the share of zeros; above 0, rows are sparse.")
    noise: float | None = Field(None, description="Generator: the noise's deviation, where the signal's is 1.")
    label_noise: float | None = Field(None, description="Generator: the share of labels flipped.")
    outliers: float | None = Field(None, description="Generator: the share of rows made gross outliers.")
    corrupt: Literal["train", "all"] | None = Field(
        None, description="Generator: the rows that label_noise and outliers touch. Default: train."
    )

    @property
    def title(self) -> str:
        """The label, or else the built-in name or the file's stem."""
        return self.label or (self.path.stem if self.path else str(self.name))

    @property
    def generator_settings(self) -> dict[str, Any]:
        """Every parameter of the generator, with its default where none was given."""
        defaults = DATASETS[self.name].defaults if self.name else {}
        return defaults | {key: getattr(self, key) for key in defaults if getattr(self, key) is not None}

    @field_validator("split", mode="before")
    @classmethod
    def _read_none(cls, value: object) -> object:
        return None if isinstance(value, str) and value.lower() == "none" else value

    @field_validator("rows", "features", mode="before")
    @classmethod
    def _read_count(cls, value: Any, info: ValidationInfo) -> object:
        if info.field_name == "features" and not _is_generator(info.data.get("name")):
            return cls._read_names(value)
        try:
            number = float(value)  # so that 1e5 is a count
        except (TypeError, ValueError):
            return value
        return int(number) if number.is_integer() else value

    @field_validator("drop", "categorical", mode="before")
    @classmethod
    def _read_names(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.name is None) == (self.path is None):
            raise InputError("a dataset needs either `path` (a file) or `name` (a built-in set).", "dataset")
        if self.name is not None:
            if self.name not in DATASETS:
                message = f'unknown dataset "{self.name}". {suggestion(self.name, DATASETS)}'
                raise InputError(f"{message} For a file, write `path:`.", "dataset.name")
            self._refuse(_FILE_KEYS, "applies only to a file")
        if self.name is not None and _is_generator(self.name):
            self._check_generator(self.name)
        else:
            self._refuse(_GENERATOR_KEYS, "applies only to a generator, such as synthetic_classification")
        if self.drop and self.features is not None:
            raise InputError("give either `drop` or `features`, not both.", "dataset.drop")
        if self.split and not self.test_path and self.split.validation + self.split.test >= 1:
            message = "validation and test leave no rows for training. Their sum must be below 1."
            raise InputError(message, "dataset.split")
        return self

    def _check_generator(self, name: str) -> None:
        parameters = DATASETS[name].parameters
        foreign = [key for key in ("drop", *_GENERATOR_KEYS) if key not in (*parameters, "corrupt")]
        self._refuse(tuple(foreign), f"does not apply to {name}")
        for key, value in self.generator_settings.items():
            if isinstance(value, tuple) or not parameters[key].allows(value):
                raise InputError(f"{key} must be {parameters[key].allowed}, not {value}.", f"dataset.{key}")

    def _refuse(self, keys: tuple[str, ...], reason: str) -> None:
        for key in keys:
            if getattr(self, key) not in (None, ()):
                raise InputError(f"`{key}` {reason}. Remove it.", f"dataset.{key}")
