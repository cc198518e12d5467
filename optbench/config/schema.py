"""The fixed keys of a config. Losses, optimizers and schedules bring their own, through the catalogs.

To add a key to `model`, `training` or `tuning`, add a field here and to the dataclass that it fills.
"""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema, field_validator

from optbench.config.experiment import ModelSpec, Tuning
from optbench.data.spec import DatasetSpec
from optbench.errors import InputError
from optbench.training.settings import Choice, Training

SEED_LIMIT = 2**32
PLAIN_LISTS = frozenset({"bounds"})  # a list here is one value; `DatasetSpec` names its own
SAME_FOR_EVERY_ENTRY = frozenset({"epochs"})  # training keys that an optimizer entry may not override

Count = Annotated[int, Field(ge=1, le=10**9)]
NonNegative = Annotated[float, Field(ge=0)]
Bound = float | None
Seed = Annotated[int, Field(ge=0, lt=SEED_LIMIT)]
Schedule = Annotated[Choice, WithJsonSchema({"type": ["string", "object"]})]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ModelSection(Section):
    """The model and its penalty."""

    name: Literal["linear_classifier", "linear_regressor"] = Field(description="The kind of model.")
    l2: NonNegative | Literal["auto"] = Field(
        ModelSpec.l2, description="Adds (l2/2)·‖w‖². auto is 1/n for a classifier and 0 for a regressor."
    )
    l1: NonNegative = Field(ModelSpec.l1, description="Adds l1·‖w‖₁.")
    intercept: bool = Field(ModelSpec.intercept, description="Fit an intercept, which is never penalised.")
    bounds: tuple[Bound, Bound] | None = Field(
        ModelSpec.bounds, description="[low, high] for every trained weight but the intercept; null for no limit."
    )
    class_weight: Literal["balanced"] | None = Field(
        ModelSpec.class_weight, description="balanced gives every class the same total weight in the loss."
    )

    @field_validator("bounds", mode="before")
    @classmethod
    def _read_bounds(cls, value: Any) -> Any:
        if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
            raise InputError("bounds must be [low, high], such as [0, 1] or [0, null].", "model.bounds")
        unlimited = ("", "~", "null", "none", "inf")
        return value and [None if str(end).lower().lstrip("+-.") in unlimited else end for end in value]

    @field_validator("bounds")
    @classmethod
    def _check_bounds(cls, value: tuple[Bound, Bound] | None) -> tuple[Bound, Bound] | None:
        if value and value[0] is not None and value[1] is not None and value[0] >= value[1]:
            raise InputError(f"bounds are [low, high], and {value[0]:g} is not below {value[1]:g}.", "model.bounds")
        return None if value == (None, None) else value


class TrainingSection(Section):
    """How each run is trained."""

    epochs: Count = Field(Training.epochs, description="The budget, in passes over the training rows.")
    batch_size: Count | Literal["full"] = Field(Training.batch_size, description="The rows in one step.")
    sampling: Literal["shuffle", "cyclic", "replacement"] = Field(
        Training.sampling, description="The order in which rows are drawn."
    )
    schedule: Schedule = Field(
        Training.schedule, description="How the rate changes: a name, or `name` with its parameters."
    )
    warmup: NonNegative = Field(
        Training.warmup, description="Epochs over which the rate rises from zero, under any schedule."
    )
    average: Annotated[Annotated[float, Field(ge=0, le=1)] | bool, AfterValidator(lambda share: float(share))] = Field(
        Training.average, description="Report the mean of the iterates: true for all, or 0.5 for the last half."
    )
    clip: Annotated[float, Field(gt=0)] | None = Field(Training.clip, description="The greatest norm of a gradient.")
    early_stopping: Count | None = Field(
        Training.early_stopping,
        description="Stop after this many epochs with no new best validation loss; keep the best.",
    )


class TuningSection(Section):
    """How each entry's settings are chosen."""

    goal: Literal["objective", "validation"] = Field(
        "objective", description="What tuning and ranking go by: the training objective, or validation loss."
    )
    trials: Count | None = Field(Tuning.trials, description="The cap on trials, the same for every entry.")


class EntrySection(Section):
    """An optimizer entry. It also takes the optimizer's parameters, and training keys other than epochs."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(description="The optimizer.")
    label: str | None = Field(None, description="What tables and figures call this entry. Default: its name.")


class Figure(Section):
    """A figure to draw beside the usual ones."""

    show: tuple[str, ...] = Field(min_length=1, description="What goes up the side, such as test_error or angle.")
    against: str = Field("passes", description="passes, steps, or a key with a list of numbers, such as model.l2.")
    lines: Literal["optimizer", "loss", "metric"] = Field("optimizer", description="What shares a panel.")
    reference: tuple[float, ...] | Literal["optimum"] = Field(
        "optimum", description="What angle and distance are measured from: a number for each weight, or optimum."
    )
    log: bool = Field(False, description="Make the horizontal axis logarithmic.")
    title: str = Field("", description="The heading. Default: the dataset.")

    @field_validator("show", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _read_one_name(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @property
    def over_time(self) -> bool:
        return self.against in ("passes", "steps")

    @property
    def needs_weights(self) -> bool:
        return not {"weights", "angle", "distance"}.isdisjoint(self.show)

    @property
    def stem(self) -> str:
        """Of its file."""
        return f"{self.show[0]}_by_{self.against.rpartition('.')[2]}"


class SelectionSection(Section):
    """How the winner is chosen among losses and penalties, and what becomes of it."""

    folds: Annotated[int, Field(ge=2, le=100)] | None = Field(
        None, description="Rank losses and penalties by cross-validation on this many folds."
    )
    refit: bool = Field(False, description="Train the winner again on all rows, for predict.")


class Config(SelectionSection):
    """An experiment. A list under dataset, model, loss or training makes separate problems."""

    name: str | None = Field(None, description="The results folder. Default: the config file's stem.")
    dataset: str | DatasetSpec | list[str | DatasetSpec] = Field(
        description="The data: a built-in set, a generator or a file.", examples=["breast_cancer"]
    )
    model: str | ModelSection | list[str | ModelSection] = Field(
        description="The model and its penalty.", examples=["linear_classifier", "linear_regressor"]
    )
    loss: str | dict[str, Any] | list[str | dict[str, Any]] = Field(
        description="The loss: a name, or `name` with its parameters.", examples=["logistic", "squared"]
    )
    optimizer: str | EntrySection | list[str | EntrySection] = Field(
        description="The entries to compare. A list inside one is its search space.", examples=["[sgd, adam]"]
    )
    training: TrainingSection | list[TrainingSection] = Field(
        TrainingSection.model_validate({}), description="How each run is trained."
    )
    tuning: TuningSection | Literal["none"] = Field(
        TuningSection.model_validate({}),
        description="none gives each listed value its own row, and uses default rates.",
    )
    seeds: Count | list[Seed] = Field(5, description="The runs of each entry: a count, or a list of seeds.")
    figures: Figure | list[Figure] = Field([], description="Figures to draw beside the usual ones.")
