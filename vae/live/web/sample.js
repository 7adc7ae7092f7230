import { element } from "./dom.js";

export default function (root, live) {
  const sheet = element("img", { alt: "Grid of samples" });
  const cells = element("div", { className: "cells" });
  root.append(sheet, cells);

  function choose(chosen) {
    live.input.chosen = chosen;
    live.finish();
  }

  return {
    show({ sheet: source, columns, count }) {
      sheet.src = source;
      cells.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
      cells.replaceChildren(
        ...Array.from({ length: count }, (_, i) =>
          element("button", { ariaLabel: `Explore sample ${i + 1}`, onclick: () => choose(i) }),
        ),
      );
    },
    paint() {},
  };
}
