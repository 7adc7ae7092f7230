// The drawing canvas. A stroke is x, y, x, y... in whole numbers from 0 to 1000.

import { box, button, drag, element, note, panel, saver } from "./dom.js";

const SIDE = 1000;
const MAX_POINTS = 20000;

export function pad(live) {
  const canvas = element("canvas", { width: 750, height: 750, role: "img", ariaLabel: "Drawing canvas" });
  const picture = element("img", { alt: "", hidden: true });
  const hint = element("p", { className: "hint" }, "Draw here");
  const status = note();
  const context = canvas.getContext("2d");
  context.scale(canvas.width / SIDE, canvas.height / SIDE);
  Object.assign(context, { lineWidth: 52, lineCap: "round", lineJoin: "round", strokeStyle: "#fff" });
  let cleared = []; // so that Undo can bring back what Clear took

  function trace(points) {
    context.beginPath();
    context.moveTo(points[0] - 0.01, points[1]); // a lone point still leaves a dot
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
    context.stroke();
  }

  function redraw() {
    const { strokes, given } = live.input;
    context.clearRect(0, 0, SIDE, SIDE);
    strokes.filter((stroke) => stroke.length).forEach(trace);
    picture.hidden = !given || !picture.getAttribute("src");
    hint.hidden = given || strokes.length > 0;
    status.textContent = given ? "Draw to replace it." : "";
  }

  function replace(strokes) {
    live.change({ strokes, given: false });
    redraw();
  }

  let room;
  drag(canvas, {
    start() {
      const { given, strokes } = live.input;
      Object.assign(live.input, { given: false, strokes: [...(given ? [] : strokes), []] });
      room = MAX_POINTS - live.input.strokes.flat().length / 2;
      cleared = [];
      redraw();
    },
    move(places) {
      if ((room -= places.length) < 0) return (status.textContent = "The canvas is full.");
      const stroke = live.input.strokes.at(-1);
      stroke.push(...places.flat().map((value) => Math.round(value * SIDE)));
      live.move();
      trace(stroke.slice(-2 * places.length - 2));
    },
    end: () => live.finish(),
  });

  const undo = button("Undo", () => {
    const { strokes } = live.input;
    replace(strokes.length ? strokes.slice(0, -1) : cleared.splice(0));
  });
  const clear = button("Clear", () => {
    if (live.input.strokes.length) cleared = [...live.input.strokes];
    replace([]);
  });

  return {
    panel: panel(
      [element("span", {}, "Your drawing"), saver(canvas, "drawing")],
      box("pad", picture, hint, canvas),
      box("row", undo, clear, status),
    ),
    show(source) {
      source ? (picture.src = source) : picture.removeAttribute("src");
      redraw();
    },
  };
}
