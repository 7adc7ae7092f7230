import { box, element, note, screen } from "../../web/dom.js";
import { ARROWS } from "../../web/input.js";

const TEMPERATURE =
  "Temperature widens the draws: below 1 is tidier, above 1 is wilder. Each seed is another roll of the dice.";

export default function (root, live) {
  const sheet = screen("Grid of samples");
  const cells = element("div", {
    className: "cells",
    role: "toolbar",
    ariaLabel: "Samples. Use the arrow keys.",
  });
  const [story, aside] = [note(), element("p", { className: "said warning" })];
  let scene, columns;

  live.header.append(live.row("model"));
  root.append(
    box("sheet", sheet.canvas, cells),
    box(
      "controls",
      ...["temperature", "seed", "count"].map(live.control),
      note(TEMPERATURE),
      live.control("label"),
      aside,
      element("strong", {}, "Codes from"),
      live.control("source"),
      story,
      live.row("undo", "redo", "png", "link"),
    ),
  );

  // The grid is one Tab stop.
  cells.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [buttons, [across, down]] = [[...cells.children], ARROWS[event.key]];
    const next = buttons[buttons.indexOf(event.target) + across + down * columns];
    if (!next) return;
    buttons.forEach((cell) => (cell.tabIndex = cell === next ? 0 : -1));
    next.focus();
  };

  function cell(_, index) {
    const onclick = () => live.send("explore", index);
    return element("button", { ariaLabel: `Explore sample ${index + 1}`, tabIndex: index ? -1 : 0, onclick });
  }

  return {
    show(next) {
      scene = next;
      [story.textContent, aside.textContent] = [scene.story, scene.aside];
    },
    paint([frame], { count }) {
      sheet.paint(frame.sheet);
      root.style.setProperty("--ratio", sheet.canvas.width / sheet.canvas.height);
      if (cells.children.length === count) return;
      columns = scene.columns[count];
      cells.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
      cells.replaceChildren(...Array.from({ length: count }, cell));
    },
  };
}
