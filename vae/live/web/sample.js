import { element } from "./dom.js";
import { ARROWS } from "./input.js";

export default function (root, live) {
  const sheet = element("img", { alt: "Grid of samples" });
  const cells = element("div", {
    className: "cells",
    role: "toolbar",
    ariaLabel: "Samples. Use the arrow keys.",
  });
  let scene;
  root.append(sheet, cells);

  // The grid is one Tab stop.
  cells.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [buttons, [across, down]] = [[...cells.children], ARROWS[event.key]];
    const next = buttons[buttons.indexOf(event.target) + across + down * scene.columns];
    if (!next) return;
    buttons.forEach((cell) => (cell.tabIndex = cell === next ? 0 : -1));
    next.focus();
  };

  function cell(_, index) {
    const onclick = () => live.finish({ type: "sample", index });
    return element("button", { ariaLabel: `Explore sample ${index + 1}`, tabIndex: index ? -1 : 0, onclick });
  }

  return {
    show(next) {
      scene = next;
      sheet.src = scene.sheet;
      root.style.setProperty("--ratio", scene.ratio);
      cells.style.gridTemplateColumns = `repeat(${scene.columns}, 1fr)`;
      if (cells.children.length !== scene.count)
        cells.replaceChildren(...Array.from({ length: scene.count }, cell));
    },
    paint() {},
  };
}
