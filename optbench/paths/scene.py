"""All that one problem's picture shows, and the words that go with it."""

from dataclasses import dataclass

from optbench.paths.fits import Fits, shown_features
from optbench.paths.plane import Goal, Plane, find_goal, find_plane
from optbench.paths.surface import Surface, survey
from optbench.paths.tracing import Traced


@dataclass(frozen=True)
class Scene:
    traced: Traced
    goal: Goal
    plane: Plane
    surface: Surface
    fits: Fits | None

    @classmethod
    def of(cls, traced: Traced) -> "Scene":
        goal, dataset = find_goal(traced), traced.posed.dataset
        plane = find_plane(traced, goal)
        surface = survey(traced.posed.objective, plane, plane.place(goal.point))
        return cls(traced, goal, plane, surface, Fits(dataset) if shown_features(dataset) else None)

    def notes(self) -> list[str]:
        objective, share = self.traced.posed.objective, self.plane.share
        notes = [f"Objective: {objective.describe()}.", self.goal.note]
        if share is None:
            notes.append("Weights are as trained, after any standardising.")
        else:
            count = objective.shape[0] * (objective.shape[1] - (not objective.intercept))
            notes.append(
                f"A projection of {count:,} parameters: this plane through the {self.goal.name} shows {share:.1%} of "
                "the paths' spread. The contours are those of the plane, which the paths may lie off."
            )
        if self.surface.rows < len(objective.train):
            notes.append(f"Contours are estimated from {self.surface.rows:,} of {len(objective.train):,} rows.")
        if self.fits and len(self.fits.x) < self.fits.rows:
            notes.append(f"The dots are {len(self.fits.x):,} of {self.fits.rows:,} rows.")
        for status in ("unsupported", "failed"):
            if names := [label for label, failure in self.traced.absent.items() if failure.status == status]:
                notes.append(f"Not drawn, {status}: {', '.join(names)}.")
        return [note for note in notes if note]

    def texts(self) -> list[str]:
        """Those that may hold the user's own words."""
        of_data = [*self.fits.labels, self.fits.target, *self.fits.classes] if self.fits else []
        labels = [each.label for each in self.traced.travellers]
        return [self.traced.label, *self.notes(), *self.plane.labels, *labels, *of_data]
