"""The `dataset` block of a config, for one dataset. Imports nothing heavy."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from optbench.data.builtin import DATASETS
from optbench.errors import InputError, suggestion

PLAIN_LISTS = frozenset({"drop", "features", "categorical", "missing"})
Format = Literal["csv", "tsv", "xlsx", "parquet", "arff", "libsvm", "npz", "npy"]
PATH_KEYS = ("path", "test_path", "target_path")
LAYOUT_KEYS = ("format", "sep", "decimal", "thousands", "encoding", "header", "skip_rows", "sheet")
TABLE_KEYS = ("target", "weight", "categorical", "missing")
_SPLIT_KINDS = ("column", "group", "time")
_GENERATOR_KEYS = ("rows", "condition", "sparsity", "noise", "label_noise", "outliers", "corrupt", "positive_share")
_STRICT = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def _is_generator(name: object) -> bool:
    return isinstance(name, str) and name in DATASETS and DATASETS[name].is_generator


def plain_lists(name: object = None) -> frozenset[str]:
    """The keys whose list is one value, given `dataset.name`. A generator's `features` is a count."""
    return PLAIN_LISTS - {"features"} if _is_generator(name) else PLAIN_LISTS


class Split(BaseModel):
    """The shares of rows that are held out, and the column, if any, that says which."""

    model_config = _STRICT

    validation: float = Field(default=0.2, ge=0, lt=1, description="The share of rows held out for validation.")
    test: float = Field(default=0.2, ge=0, lt=1, description="The share held out for testing; unused with test_path.")
    column: str | None = Field(default=None, description="A column that says which part each row is in.")
    group: str | None = Field(default=None, description="Rows with the same value in this column stay together.")
    time: str | None = Field(default=None, description="The rows that are latest in this column are held out.")

    @property
    def steering(self) -> dict[str, str]:
        """The column that the split follows, under its key; empty for a random split."""
        return {key: name for key in _SPLIT_KINDS if (name := getattr(self, key)) is not None}


class DatasetSpec(BaseModel):
    """Where the rows come from, and how they are split and scaled.

    A value of the wrong type raises pydantic's error; keys that do not fit together raise `InputError`.
    """

    model_config = _STRICT

    name: str | None = Field(None, description="A built-in dataset or a generator.")
    path: Path | None = Field(None, description="A data file, relative to the config file.")
    openml: int | None = Field(None, ge=1, description="The id of a dataset on OpenML, in place of name or path.")
    test_path: Path | None = Field(None, description="A ready-made test file; then split.test is unused.")
    target_path: Path | None = Field(None, description="A .npy file with the target, if the .npy at path has none.")
    label: str | None = Field(None, description="What tables and figures call this dataset.")
    format: Format | None = Field(None, description="The file's format. Default: told from its content.")
    sep: str | None = Field(None, min_length=1, description="What separates the cells. Default: told from the file.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark. Default: told from the file.")
    thousands: str | None = Field(None, max_length=1, description="The mark between groups of three digits.")
    encoding: str | None = Field(None, description="The text encoding, such as gbk. Default: told from the file.")
    skip_rows: int | None = Field(None, ge=0, description="How many lines stand above the table.")
    sheet: str | None = Field(None, description="The sheet of an xlsx file to read.")
    missing: tuple[str, ...] = Field((), description="More cells that mean a missing value, such as -999.")
    header: bool | None = Field(
        None, description="Whether a CSV's first row names the columns. Default: told from its content."
    )
    target: str | None = Field(None, description="The column to predict. Default: the last.")
    weight: str | None = Field(None, description="A column that says how much each row counts, in loss and scores.")
    positive: str | None = Field(
        None, description="The positive one of two classes. Default: the later in sorted order."
    )
    drop: tuple[str, ...] = Field((), description="Columns to leave out.")
    features: tuple[str, ...] | int | None = Field(
        None, description="The columns to keep; for a generator, how many to make."
    )
    categorical: tuple[str, ...] = Field((), description="Columns to one-hot encode though they hold numbers.")
    polynomial: int = Field(1, ge=1, le=50, description="Adds the powers of each numeric column up to this one.")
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
    positive_share: float | None = Field(None, description="The wilson generator: the share of positive rows.")
    corrupt: Literal["train", "all"] | None = Field(
        None, description="Generator: the rows that label_noise and outliers touch. Default: train."
    )

    @property
    def title(self) -> str:
        """The label, or else the built-in name or the file's stem."""
        return self.label or (self.path.stem if self.path else self.name or f"openml-{self.openml}")

    @property
    def roles(self) -> dict[str, str]:
        """The columns that steer the split or weigh rows, by key. They are features only if `features` lists them."""
        steering = {f"split.{key}": name for key, name in self.split.steering.items()} if self.split else {}
        return steering if self.weight is None else steering | {"weight": self.weight}

    @property
    def split_columns(self) -> tuple[str, ...]:
        return tuple(self.split.steering.values()) if self.split else ()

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

    @field_validator("drop", "categorical", "missing", mode="before")
    @classmethod
    def _read_names(cls, value: object) -> object:
        return (value,) if isinstance(value, str | int | float) else value

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if sum(source is not None for source in (self.name, self.path, self.openml)) != 1:
            message = "a dataset needs either `path` (a file) or `name` (a built-in set) or `openml` (an id)."
            raise InputError(message, "dataset")
        if self.path is None:
            self._refuse(("test_path", "target_path", *LAYOUT_KEYS), "applies only to a file")
        if self.target_path:
            self._refuse(("target",), "names a column, but `target_path` already gives the target")
        if self.split:
            self._check_split(self.split)
        if self.name is not None:
            if self.name not in DATASETS:
                message = f'unknown dataset "{self.name}". {suggestion(self.name, DATASETS)}'
                raise InputError(f"{message} For a file, write `path:`.", "dataset.name")
            self._refuse(TABLE_KEYS, "applies only to a file")
        if self.name is not None and _is_generator(self.name):
            self._check_generator(self.name)
        else:
            self._refuse(_GENERATOR_KEYS, "applies only to a generator, such as synthetic_classification")
        if self.drop and self.features is not None:
            raise InputError("give either `drop` or `features`, not both.", "dataset.drop")
        if self.decimal is not None and self.decimal == self.thousands:
            raise InputError("`decimal` and `thousands` must be different marks.", "dataset.thousands")
        return self

    def _check_split(self, split: Split) -> None:
        if len(split.steering) > 1:
            raise InputError("give only one of `column`, `group` and `time`.", "dataset.split")
        for key in split.steering if self.name else ():
            raise InputError(f"`{key}` applies only to a file. Remove it.", f"dataset.split.{key}")
        if not self.test_path and split.column is None and split.validation + split.test >= 1:
            message = "validation and test leave no rows for training. Their sum must be below 1."
            raise InputError(message, "dataset.split")

    def _check_generator(self, name: str) -> None:
        parameters = DATASETS[name].parameters
        own = [*parameters, "corrupt"] if "outliers" in parameters else list(parameters)
        foreign = [key for key in ("drop", "features", *_GENERATOR_KEYS) if key not in own]
        self._refuse(tuple(foreign), f"does not apply to {name}")
        for key, value in self.generator_settings.items():
            if isinstance(value, tuple) or not parameters[key].allows(value):
                raise InputError(f"{key} must be {parameters[key].allowed}, not {value}.", f"dataset.{key}")

    def _refuse(self, keys: tuple[str, ...], reason: str) -> None:
        for key in keys:
            if getattr(self, key) not in (None, ()):
                raise InputError(f"`{key}` {reason}. Remove it.", f"dataset.{key}")
