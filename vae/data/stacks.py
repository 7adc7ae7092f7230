"""Finds the pictures, labels and splits in files that hold many pictures: NumPy, idx and CSV."""

import re
from pathlib import Path

from vae.data.arrays import add_array, is_one_hot, name_classes
from vae.data.files import File
from vae.data.formats import Entry, idx_entry, npy_entry, npz_entries
from vae.data.found import ROLES, Found, LeftOut, Role
from vae.data.layout import PICTURE_WORDS, role_of, words
from vae.data.tables import LABEL_WORDS, read_table
from vae.errors import InputError
from vae.text import short, some

KINDS = (".npy", ".npz", ".csv", "idx")
CLASS_LISTS = ("classes", "class_names", "label_names", "target_names")


def kind_of(name: str) -> str | None:
    name = name.lower().removesuffix(".gz")
    suffix = Path(name).suffix.replace(".tsv", ".csv")
    return suffix if suffix in KINDS else "idx" if re.search(r"ubyte$|\bidx\d?\b", name) else None


def stem(file: File) -> str:
    return re.sub(r"(?i)(\.(npy|npz|csv|tsv))?(\.gz)?$", "", file.name)


def read_one(file: File, kind: str, found: Found, role: Role = "train") -> None:
    if kind == ".csv":
        return add_array(found, str(file), *read_table(file, found.notes), role)
    if kind == ".npz":
        return read_entries(npz_entries(file), str(file), found, role)
    entries = {"images": npy_entry(file) if kind == ".npy" else idx_entry(file)}
    if kind == "idx" and file.on_disk and "images" in file.name:
        name = stem(file).replace("images", "labels").replace("idx3", "idx1")
        for ending in (".gz", ""):
            if (beside := Path(file.on_disk).with_name(name + ending)).is_file():
                entries["labels"] = idx_entry(File.at(beside))
    read_entries(entries, str(file), found, role)


def read_several(files: list[File], found: Found) -> None:
    """One file; train.csv and test.csv; x_train.npy, y_train.npy and so on; or a file a class."""
    files = list({(f.folder, stem(f), kind_of(f.name)): f for f in reversed(files)}.values())[::-1]
    if len(files) == 1:  # a file and its .gz count as one
        found.notes.append(f"Read {some(files)}.")
        return read_one(files[0], kind_of(files[0].name) or "", found)
    arrays = [file for file in files if kind_of(file.name) != ".csv"]
    roles = {str(file): role_of(str(file)) for file in files}
    if arrays and any(is_labels(stem(file)) for file in arrays) and all(map(is_named, arrays)):
        used = arrays
        entries = {str(file): lone_entry(file) for file in arrays}
        read_entries(entries, "The folder", found)
    elif len(set(map(role_of, map(stem, files))) - {None}) > 1:
        used = [file for file in files if roles[str(file)]]
        for file in used:
            read_one(file, kind_of(file.name) or "", found, roles[str(file)] or "train")
    else:
        used = arrays
        read_classes(arrays, files, found)
    found.notes.append(f"Read {some(used)}.")
    if ignored := {str(file) for file in files} - {str(file) for file in used}:
        found.notes.append(LeftOut(f"Ignored {some(sorted(ignored))}."))


def read_classes(arrays: list[File], files: list[File], found: Found) -> None:
    shapes = {lone_entry(file).shape for file in arrays if kind_of(file.name) == ".npy"}
    if not arrays:
        raise InputError(f"It is not clear which to read of {some(files)}. Give one file.")
    if len(shapes) == 1 and len(shape := shapes.pop()) == 2 and shape[0] == shape[1] != 784:
        raise InputError("Each .npy file seems to be one picture. Join them with np.stack.")
    for file in arrays:
        own, role = Found(notes=found.notes), role_of("/".join(file.folder))
        read_one(file, kind_of(file.name) or "", own, role or "train")
        for item in own.items:
            item.label = item.label or short(stem(file).removeprefix("full_numpy_bitmap_"), 200)
        found.items += own.items


def lone_entry(file: File) -> Entry:
    if kind_of(file.name) != ".npz":
        return npy_entry(file) if kind_of(file.name) == ".npy" else idx_entry(file)
    if len(entries := npz_entries(file)) != 1:
        raise InputError(f"It is not clear how {short(file)} fits the other files. Give one file.")
    return entries.popitem()[1]


def is_labels(name: str) -> bool:
    return bool(LABEL_WORDS & set(words(name))) and name.lower() not in CLASS_LISTS


def is_named(file: File) -> bool:
    name = stem(file)
    return bool(role_of(name) or (PICTURE_WORDS | LABEL_WORDS) & set(words(name)))


def read_entries(
    entries: dict[str, Entry], source: str, found: Found, role: Role = "train"
) -> None:
    """Pairs the pictures of each split with their labels, by name."""
    source, used = short(source), set()
    plain = {name: entry for name, entry in entries.items() if not entry.pickled}
    for split in ROLES:
        group = {name: e for name, e in plain.items() if (role_of(name) or "train") == split}
        if name := choose_pictures(group, source):
            label = choose_labels(group, name)
            labels = group[label].load() if label else None
            title = source if name == "images" else f"{name} in {source}"
            add_array(found, title, group[name].load(), labels, role if split == "train" else split)
            used |= {name, label}
    if not used:
        pickled = " Its pickled objects are never opened." if len(plain) < len(entries) else ""
        raise InputError(f"{source} holds no array shaped like pictures, (N, H, W).{pickled}")
    for name in CLASS_LISTS:
        if name in plain and name not in used and len(plain[name].shape) == 1:
            name_classes(found, plain[name].load().tolist())
            used.add(name)
    if ignored := [n if n in plain else f"{n} (pickled)" for n in entries if n not in used]:
        found.notes.append(LeftOut(f"Ignored in {source}: {some(ignored)}."))


def choose_pictures(group: dict[str, Entry], source: str) -> str | None:
    stacks = [n for n, entry in group.items() if len(entry.shape) > 1 and not is_labels(n)]
    if "arr_0" in stacks and "arr_1" in stacks and could_be_labels(group["arr_1"]):
        stacks.remove("arr_1")
    named = [name for name in stacks if PICTURE_WORDS & set(words(name))] or stacks
    named = [name for name in named if role_of(name)] or named
    best = [name for name in named if len(group[name].shape) > 2] or named
    if len(best) > 1:
        raise InputError(
            f"{source} holds {some(best)}; it is not clear which are the pictures. "
            "Name them x_train, and their labels y_train."
        )
    return best[0] if best else None


def could_be_labels(entry: Entry) -> bool:
    return len(entry.shape) == 2 and (entry.shape[1] == 1 or is_one_hot(entry.load()))


def choose_labels(group: dict[str, Entry], pictures: str) -> str | None:
    count = group[pictures].shape[:1]
    names = [name for name in group if is_labels(name) or name == "arr_1" != pictures]
    names = names or [n for n in group if n.lower() == "classes" and group[n].shape == count]
    names = [name for name in names if group[name].shape[:1] == count] or names
    names = [name for name in names if role_of(name) == role_of(pictures)] or names
    names = [name for name in names if name.lower() in LABEL_WORDS] or names
    return names[0] if len(names) == 1 else None
