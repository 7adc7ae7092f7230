"""Writes Noto's emoji as PNG files: `python scripts/make_emoji.py NotoColorEmoji.ttf OUT [--all]`.

Without --all, only the faces that the `emoji` model learns from, in a folder for each kind.
"""

import argparse
from pathlib import Path

from fontTools.ttLib import TTFont


def code_points(ranges: str) -> set[int]:
    ends = [[int(end, 16) for end in part.split("-")] for part in ranges.split()]
    return {point for pair in ends for point in range(pair[0], pair[-1] + 1)}


KINDS = {
    "smileys": code_points(
        "1F600-1F644 1F910-1F917 1F920-1F925 1F927-1F92F 1F970-1F976 1FAE0-1FAE5"
    ),
    "animals": code_points(
        "1F42D-1F42F 1F430-1F431 1F435-1F439 1F43A-1F43C 1F428 1F981 1F98A 1F99D"
    ),
    "people": code_points(
        "1F466-1F469 1F46E 1F470-1F478 1F47C 1F481-1F482 1F486-1F487 1F645-1F647 1F64B 1F64D-1F64E "
        "1F575 1F926 1F934-1F937 1F977 1F9B8-1F9B9 1F9CF 1F9D1-1F9D6 1F9D9 1F9DB 1F9DD 1FAC5"
    ),
}
WHOLE_BODY = code_points("1F9AF 1F9BC-1F9BD 1FA70")  # a cane, wheelchairs, ballet shoes


def spellings(font: TTFont) -> dict[str, list[int]]:
    """Each glyph's code points. Skin tones and professions are ligatures of several."""
    single = {name: point for point, name in font.getBestCmap().items()}
    found = {name: [point] for name, point in single.items()}
    for lookup in font["GSUB"].table.LookupList.Lookup:
        for table in lookup.SubTable:
            for first, ligatures in getattr(table, "ligatures", {}).items():
                for ligature in ligatures:
                    parts = [single.get(name, 0) for name in (first, *ligature.Component)]
                    found.setdefault(ligature.LigGlyph, parts)
    return found


def kind_of(points: list[int]) -> str | None:
    faces = [kind for point in points for kind, members in KINDS.items() if point in members]
    return faces[0] if len(faces) == 1 and not WHOLE_BODY & set(points) else None


def write(font_file: Path, out: Path, everything: bool) -> None:
    font = TTFont(font_file)
    spelled = spellings(font)
    for name, glyph in font["CBDT"].strikeData[0].items():
        kind = "" if everything else kind_of(spelled.get(name, [0]))
        if kind is not None:
            (out / kind).mkdir(parents=True, exist_ok=True)
            (out / kind / f"{name}.png").write_bytes(glyph.imageData)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("font", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--all", action="store_true")
    options = parser.parse_args()
    write(options.font, options.out, options.all)
