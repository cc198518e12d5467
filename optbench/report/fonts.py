"""Fonts for the text of a figure, so that no character is drawn as a box."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from matplotlib import font_manager

BASE_FAMILY = "DejaVu Sans"  # ships with matplotlib
CJK_FAMILIES = (
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei"),
    *(
        "WenQuanYi Zen Hei",
        "Microsoft YaHei",
        "SimHei",
        "PingFang SC",
        "Hiragino Sans GB",
        "Arial Unicode MS",
    ),
)
INSTALL_ADVICE = (
    "For Chinese, install Noto Sans CJK: `apt install fonts-noto-cjk`, "
    "`dnf install google-noto-sans-cjk-fonts` or `brew install --cask font-noto-sans-cjk-sc`."
)


@dataclass(frozen=True)
class Fonts:
    families: list[str]  # each fills in for those before it
    missing: frozenset[str]  # the characters that none of them has

    @property
    def settings(self) -> dict[str, object]:
        """For matplotlib: use these fonts, and take a user's "$" for a dollar."""
        # Journals ask for TrueType (42), but only Type 3 can embed the outlines that CJK fonts use.
        embedding = 3 if self.families[1:] else 42
        return {"font.family": self.families, "pdf.fonttype": embedding, "text.parse_math": False, "text.usetex": False}

    def drawable(self, text: str) -> str:
        """The text, with the code point in place of each missing character."""
        return "".join(f"[U+{ord(sign):04X}]" if sign in self.missing else sign for sign in text)


def fonts_for(texts: Iterable[str]) -> Fonts:
    families = [BASE_FAMILY]
    missing = _lacking(BASE_FAMILY, frozenset("".join(texts)))
    if missing:
        _find_new_fonts()
    installed = set(font_manager.get_font_names())
    for family in CJK_FAMILIES:
        if missing and family in installed and (rest := _lacking(family, missing)) != missing:
            families.append(family)
            missing = rest
    return Fonts(families, missing)


def _lacking(family: str, characters: frozenset[str]) -> frozenset[str]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
    return frozenset(sign for sign in characters if not font.get_char_index(ord(sign)))


def _find_new_fonts() -> None:
    """matplotlib lists the fonts only once, and would never see one installed on our advice."""
    manager = font_manager.fontManager
    if set(CJK_FAMILIES).isdisjoint(manager.get_font_names()):
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with suppress(OSError, RuntimeError):  # such as a bitmap font, which matplotlib cannot use
                manager.addfont(path)
