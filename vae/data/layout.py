"""Tells from the names of folders which are splits, which are classes and which are neither."""

import re
from collections import Counter, defaultdict

from vae.data.files import Place
from vae.data.found import LeftOut, Role
from vae.text import as_text, count_of, some

SPLIT_WORDS: dict[str, Role] = {
    **dict.fromkeys(["train", "training", "trainval", "trn"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "validation"),
    **dict.fromkeys(["test", "tests", "testing", "tst", "holdout", "heldout"], "test"),
    **dict.fromkeys(["eval", "evaluation"], "test"),
}
PICTURE_WORDS = {"x", "image", "images", "img", "imgs", "pictures", "photos", "data", "features"}
FILLER = {"set", "split", "dataset", "dir", "folder", "files", *PICTURE_WORDS}
# What data sets keep beside their pictures.
ASIDES = {"mask", "masks", "groundtruth", "gt", "labels", "annotations", "meta", "pred", "predict"}


def words(name: str) -> list[str]:
    """Of seg_train, TrainingSet, trainset, val2017, held-out and t10k alike."""
    name = re.sub(r"(?i)(hold|held)[-_ ]?out", "holdout", name.replace("t10k", "test"))
    found = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f]+", name)).lower()
    return re.sub(r"(?<=\w)(dataset|set|data|images)\b", r" \1", found).split()


def role_of(name: str) -> Role | None:
    roles = {SPLIT_WORDS[word] for word in words(name) if word in SPLIT_WORDS}
    if roles == {"train", "validation"}:
        return "train"
    return roles.pop() if len(roles) == 1 else None  # train_test_split is not itself a split


def other_words(name: str) -> tuple[str, ...]:
    return tuple(word for word in words(name) if word not in SPLIT_WORDS and word not in FILLER)


def splits_among(siblings: set[str], with_subfolders: set[str]) -> dict[str, Role]:
    """A train or a test_tube may be a class, so the folders beside it have a say."""
    roles = {name: role for name in siblings if (role := role_of(name))}
    evals = {name for name in roles if {"eval", "evaluation"} & set(words(name))}
    if any(role == "test" and name not in evals for name, role in roles.items()):
        roles |= dict.fromkeys(evals, "validation")
    plain = {name: role for name, role in roles.items() if not other_words(name)}
    kinds = Counter(rest for rest, _ in {(other_words(name), role) for name, role in roles.items()})
    is_paired = max(kinds.values(), default=0) > 1
    if is_paired or (plain and len(set(roles.values())) > 1 and len(siblings) < 6):
        return roles
    if siblings - set(plain) and "train" in plain.values() and not set(plain) & with_subfolders:
        return {name: role for name, role in plain.items() if name.lower() != "train"}
    return plain


def arrange(counts: dict[Place, int], notes: list[str]) -> dict[Place, tuple[Role, str | None]]:
    """From the number of files in each folder of pictures, the split and class of those to use."""
    found = with_roles(list(counts))
    if len({role for role, _ in found.values()}) == 1:  # a lone test/ is all the data there is
        found = {place: ("train", rest) for place, (_, rest) in found.items()}
    for held in ("validation", "test"):
        if places := ["/".join(place) for place, (role, _) in found.items() if role == held]:
            notes.append(f"The {held} split is {some(places, 2)}.")
    training = {place: rest for place, (role, rest) in found.items() if role == "train"}
    names = class_names(training or {p: rest for p, (_, rest) in found.items()}, counts, notes)
    classes = set(names.values())
    arranged: dict[Place, tuple[Role, str | None]] = {}
    for place, (role, rest) in found.items():
        if place in names:
            arranged[place] = role, names[place]
        elif role != "train":
            arranged[place] = role, next((n for n in map(as_text, rest) if n in classes), None)
    if ignored := [place for place in counts if place not in arranged]:
        where = dict.fromkeys("/".join(place[:2]) or "the top folder" for place in ignored)
        total = count_of(sum(counts[place] for place in ignored), "file")
        notes.append(LeftOut(f"Ignored {total} beside the splits or classes, in {some(where)}."))
    return arranged


def with_roles(places: list[Place]) -> dict[Place, tuple[Role, Place]]:
    """Each folder's split, and its path without the split's name. Others beside train/ drop out."""
    children: dict[Place, set[str]] = defaultdict(set)
    for place in places:
        for depth, name in enumerate(place):
            children[place[:depth]].add(name)
    splits: dict[Place, dict[str, Role]] = {}
    asides = set()
    for parent, names in children.items():
        main = {name for name in names if "".join(words(name)) not in ASIDES}
        if main and all(words(name) and not other_words(name) for name in main):
            asides |= {(*parent, name) for name in names - main}  # masks/ beside images/
            names = main
        splits[parent] = splits_among(names, {n for n in names if (*parent, n) in children})
    found: dict[Place, tuple[Role, Place]] = {}
    others: dict[Place, tuple[Role, Place]] = {}
    for place in places:
        if any(place[: depth + 1] in asides for depth in range(len(place))):
            continue
        at = next((i for i, name in enumerate(place) if name in splits[place[:i]]), None)
        if at is None:
            others[place] = "train", place
        else:
            found[place] = splits[place[:at]][place[at]], place[:at] + place[at + 1 :]
    return found if any(role == "train" for role, _ in found.values()) else found | others


def class_names(
    paths: dict[Place, Place], counts: dict[Place, int], notes: list[str]
) -> dict[Place, str | None]:
    """Classes are the first folders that differ. A few stray files above them are left out."""
    while nested := {place: path for place, path in paths.items() if path}:
        loose = sum(counts[place] for place in paths if place not in nested)
        if loose > max(2, 0.1 * sum(counts[place] for place in nested)):
            notes.append(f"There are no classes, as {loose:,} files lie outside the subfolders.")
            break
        is_last_level = all(len(path) == 1 for path in nested.values())
        if is_last_level or len({path[0] for path in nested.values()}) > 1:
            return {place: as_text(path[0]) for place, path in nested.items()}
        paths = {place: path[1:] for place, path in nested.items()}
    return dict.fromkeys(paths)
