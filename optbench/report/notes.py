"""The notes under a table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from optbench.report.cells import number
from optbench.report.pooling import Entry, Optimum
from optbench.report.standings import Standing
from optbench.report.text import listed

_SIGNS = "*†‡§"


def optimum_note(optimum: Optimum) -> str:
    value = number(optimum.value, ".10g")
    if optimum.status == "certified":
        return f"Gaps are from the certified optimum, {value}."
    if optimum.status == "unattained":
        lead = f"Gaps are from the infimum, {value}, which is never attained."
    elif math.isnan(optimum.value):
        lead = "The optimum is unknown."
    else:
        bound = f"; the optimum is at least {optimum.lower_bound:.10g}" if optimum.lower_bound > 0 else ""
        lead = f"Gaps are from the best value seen, {value}, which is not certified{bound}."
    note = optimum.note.rstrip(".")
    return f"{lead} {note[:1].upper()}{note[1:]}." if note else lead


def entry_notes(standings: Sequence[Standing]) -> list[str]:
    """A line for each thing that went wrong, with all the entries that it befell."""
    sharing = defaultdict(list)
    for each in standings:
        entry, note = each.entry, each.note
        if not entry.is_supported:
            note = note.replace(f". {entry.method} needs ", ", needs ")
        sharing[note].append(entry.label)
    return [f"{listed(labels, len(labels))}: {note}." for note, labels in sharing.items() if note]


def marked(labels: Sequence[str], caveats: Sequence[Iterable[str]]) -> tuple[list[str], list[str]]:
    """The labels with a sign for each of their caveats, and the footnotes that explain the signs."""
    distinct = dict.fromkeys(caveat for own in caveats for caveat in own)
    signs = {caveat: _SIGNS[i % len(_SIGNS)] * (1 + i // len(_SIGNS)) for i, caveat in enumerate(distinct)}
    cells = [" ".join([label, *(signs[caveat] for caveat in own)]) for label, own in zip(labels, caveats, strict=True)]
    return cells, [f"{sign} {caveat}." for caveat, sign in signs.items()]


def caveats_by_label(entries: Iterable[Entry]) -> Mapping[str, list[str]]:
    """Over several problems, what holds on any of them."""
    found: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        found[entry.label] += [caveat for caveat in entry.caveats if caveat not in found[entry.label]]
    return found
