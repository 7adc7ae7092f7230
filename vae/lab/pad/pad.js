// The drawing canvas. A stroke is x, y, x, y... in whole numbers from 0 to 1000.

import { box, element, panel, saver, span } from "../web/dom.js";
import { drag } from "../web/input.js";

const SIDE = 1000;

export function pad(live, tools = ["undo", "redo", "clear"]) {
  const canvas = element("canvas", { width: 750, height: 750, role: "img", ariaLabel: "Drawing canvas" });
  const [picture, title, hint] = [new Image(), span(), element("p", { className: "hint" })];
  const context = canvas.getContext("2d");
  context.scale(canvas.width / SIDE, canvas.height / SIDE);
  Object.assign(context, { lineWidth: 52, lineCap: "round", lineJoin: "round", strokeStyle: "#fff" });
  let scene, room;

  function trace(points) {
    context.beginPath();
    context.moveTo(points[0] - 0.01, points[1]); // a lone point still leaves a dot
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
    context.stroke();
  }

  function redraw() {
    const { strokes, given } = live.input;
    context.clearRect(0, 0, SIDE, SIDE);
    if (given && scene.picture && picture.complete) {
      const scale = SIDE / Math.max(picture.width, picture.height);
      const [width, height] = [scale * picture.width, scale * picture.height];
      context.imageSmoothingEnabled = scale < 8;
      context.drawImage(picture, (SIDE - width) / 2, (SIDE - height) / 2, width, height);
    }
    strokes.filter((stroke) => stroke.length).forEach(trace);
    title.textContent = given ? scene.title : "Your drawing";
    hint.textContent = given ? "Draw to replace it" : strokes.length ? "" : "Draw here";
  }

  picture.onload = redraw;
  drag(canvas, {
    start() {
      const { given, strokes } = live.input;
      Object.assign(live.input, { given: false, strokes: [...(given ? [] : strokes), []] });
      room = scene.room - live.input.strokes.flat().length / 2;
      redraw();
    },
    move(places) {
      if ((room -= places.length) < 0) return (hint.textContent = "The canvas is full");
      const stroke = live.input.strokes.at(-1);
      stroke.push(...places.flat().map((value) => Math.round(value * SIDE)));
      live.move();
      trace(stroke.slice(-2 * places.length - 2));
    },
    end() {
      live.send("stroke", live.input.strokes.at(-1));
    },
  });

  const row = live.row(...tools);
  canvas.ondragover = (event) => live.host.upload && event.preventDefault();
  canvas.ondrop = (event) => {
    event.preventDefault();
    for (const file of [...event.dataTransfer.files].slice(0, 1)) live.host.upload(file);
  };

  return {
    panel: panel(
      [title, saver(canvas, () => title.textContent)],
      box("pad", canvas, hint),
      tools.length ? row : "",
    ),
    show(next) {
      if (next.picture && next.picture !== scene?.picture) picture.src = next.picture;
      scene = next;
      redraw();
    },
  };
}
