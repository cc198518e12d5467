"""A picture as a GIF. The backdrop is drawn once, and each frame adds only the lines that move."""

from pathlib import Path

import numpy as np
from PIL import Image

from optbench.paths.picture import Picture
from optbench.paths.tracing import Walk

FRAMES = 60
FRAME_MS, LAST_FRAME_MS = 90, 2000
MOST_DPI, MOST_PIXELS = 90, 1_200_000


def save_animation(picture: Picture, walks: list[Walk], path: Path) -> None:
    """Time runs on a logarithmic scale, so that the first steps can be seen."""
    figure, canvas = picture.figure, picture.canvas
    figure.set_dpi(min(MOST_DPI, int(np.sqrt(MOST_PIXELS / np.prod(figure.get_size_inches())))))
    moving = sorted([*picture.moving, *picture.marks, picture.clock], key=lambda artist: artist.get_zorder())
    for artist in moving:
        artist.set_animated(True)
    canvas.draw()
    backdrop = canvas.copy_from_bbox(figure.bbox)

    def frame(passes: float) -> Image.Image:
        picture.show(passes)
        picture.clock.set_text(f"Passes over the rows: {float(f'{passes:.3g}'):,g}")
        canvas.restore_region(backdrop)
        for artist in moving:
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    recorded = np.concatenate([[1.0], *(walk.passes[walk.passes > 0] for walk in walks)])
    times = [0, *np.geomspace(recorded.min() / 2, recorded.max(), FRAMES - 1)]
    # With one palette and no dithering, what does not move is the same in every frame, and is stored once.
    palette = _palette_of(frame(times[-1]))
    first, *rest = (frame(passes).quantize(palette=palette, dither=Image.Dither.NONE) for passes in times)
    first.save(path, save_all=True, append_images=rest, duration=[FRAME_MS] * len(rest) + [LAST_FRAME_MS], loop=0)


def _palette_of(frame: Image.Image) -> Image.Image:
    """Half goes to the commonest colours, for the contours' close shades, and half to the most distinct, for lines."""
    common = np.array([colour for _, colour in sorted(frame.getcolors(MOST_PIXELS) or [], reverse=True)[:127]])
    palette = frame.quantize(128, Image.Quantize.MAXCOVERAGE)
    palette.putpalette([*common.ravel().tolist(), *(palette.getpalette() or [])])
    return palette
