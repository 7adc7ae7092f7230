"""A chart for each column of the runs' metrics.csv, whatever their objectives call them."""

import streamlit as st

from vae import report
from vae.app.views.widgets import plain
from vae.records import Row

SPLITS = ("train", "validation")
COLOURS = ["#3D8BD9", "#E07B28", "#2E9E7A", "#C65BAA", "#B39B00", "#8877EE", "#D9534F", "#808A99"]


def split_and_term(column: str) -> tuple[str, str]:
    split, _, term = column.partition("_")
    return (split, term) if split in SPLITS else ("validation", column)


def show(histories: dict[str, list[Row]]) -> None:
    values = [
        {"Epoch": row["epoch"], "run": run, "split": split, "term": report.title(term), "y": value}
        for run, history in histories.items()
        for row in history[:: 1 + len(history) // 200]
        for column, value in row.items()
        if column not in ("epoch", "seconds")
        for split, term in [split_and_term(column)]
    ]
    if not values:
        return
    with st.container(horizontal=True, gap="small"):
        for term in dict.fromkeys(value["term"] for value in values):
            st.vega_lite_chart(
                chart(str(term), [v for v in values if v["term"] == term], list(histories)),
                width=250,
                height=240,
            )
    key = [
        f':color[━━]{{foreground="{colour}"}} {plain(run)}'
        for run, colour in zip(histories, COLOURS, strict=False)
    ]
    st.caption(" &nbsp; ".join([*key, "Dashed is training; solid is validation."]))


def chart(title: str, values: list[dict[str, object]], runs: list[str]) -> dict[str, object]:
    encoding = {
        "x": {"field": "Epoch", "type": "quantitative", "axis": {"tickCount": 4}},
        "y": {"field": "y", "type": "quantitative", "title": None, "scale": {"zero": False}},
        "color": {"field": "run", "legend": None, "scale": {"domain": runs, "range": COLOURS}},
        "strokeDash": {
            "field": "split",
            "legend": None,
            "scale": {"domain": SPLITS, "range": [[4, 3], [1, 0]]},
        },
        "tooltip": [{"field": "run"}, {"field": "split"}, {"field": "y", "title": title}],
    }
    mark = {"type": "line", "point": {"size": 18}}
    return {"title": title, "data": {"values": values}, "mark": mark, "encoding": encoding}
