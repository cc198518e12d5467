"""The performance profile, as a staircase per entry."""

import numpy as np

from optbench.report.charts import Axis, Panel, Section, Series
from optbench.report.profile import Profile
from optbench.report.sections import sections
from optbench.report.styles import entry_styles
from optbench.report.words import Words


def profile_sections(profile: Profile, words: Words) -> list[Section]:
    end = 1.3 * max(steps.ratios[-1] for steps in profile.curves.values())  # so that the last step shows
    styles = entry_styles([profile.methods[label] for label in profile.curves])
    series = [
        Series(label, np.append(np.repeat(steps.ratios, 2)[1:], end), np.repeat(steps.shares, 2), style)
        for (label, steps), style in zip(profile.curves.items(), styles, strict=True)
    ]
    panel = Panel(Axis(words["ratio"], (1, end), log=True), Axis(words["solved"], (-0.04, 1.04)), series, apart=True)
    return sections(words["profile"], [panel], words["target"].format(gap=profile.target, count=profile.problems))
