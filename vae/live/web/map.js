// The latent map: examples as dots, or the plane as decoded images, and a marker to drag.

import { box, element, panel, saver, span } from "./dom.js";
import { ARROWS, drag } from "./input.js";
import { FAINT, GRID, INK, surface, ticks } from "./plot.js";

// From Paul Tol's colour-blind-safe schemes. Classes are named on the map as well.
const COLOURS = "#77AADD #EE8866 #EEDD88 #FFAABB #99DDFF #44BB99 #BBCC33 #CC66BB #DDDDDD #8877EE".split(" ");
export const DIGITS = [..."0123456789"];
const CIRCLE = Array.from({ length: 73 }, (_, i) => [
  2 * Math.cos((i * Math.PI) / 36),
  2 * Math.sin((i * Math.PI) / 36),
]);

// move(place) is called while the marker is dragged, then end(). Without them it is only a picture.
export function map(fileName, { move = null, end = null, name = "Map of codes" } = {}) {
  const canvas = element("canvas", { role: "img", ariaLabel: name });
  const [marker, title, grid] = [box("marker"), span(), new Image()];
  const layer = element("canvas", { className: "layer", ariaHidden: true });
  const area = box("map", canvas, layer, marker);
  let scene, here, painted, dots;
  marker.hidden = true;

  // From a place in latent space to fractions of the canvas.
  function toScreen([x, y]) {
    const [[left, bottom], [right, top]] = scene.map.bounds;
    return [(x - left) / (right - left), (top - y) / (top - bottom)];
  }

  function goTo(fractions) {
    const [[left, bottom], [right, top]] = scene.map.bounds;
    const [across, down] = fractions.map((value) => Math.min(1, Math.max(0, value)));
    const place = [left + across * (right - left), top - down * (top - bottom)];
    move(place);
    mark(place);
  }

  function mark(place) {
    const exact = toScreen(place);
    here = exact.map((value) => Math.min(1, Math.max(0, value)));
    marker.hidden = false;
    marker.classList.toggle(
      "outside",
      here.some((value, i) => Math.abs(value - exact[i]) > 0.002),
    );
    marker.classList.toggle("right", here[0] > 0.5);
    Object.assign(marker.style, { left: `${100 * here[0]}%`, top: `${100 * here[1]}%` });
  }

  const repaint = surface(canvas, ({ context, width, em, text, line, bar }) => {
    if (!scene?.map) return;
    const at = (place) => toScreen(place).map((value) => value * width);
    const [[left, bottom], [right, top]] = scene.map.bounds;
    const [across, down] = [ticks(left, right, width / (3 * em)), ticks(bottom, top, width / (3 * em))];
    const labels = [];

    function label(words, place, colour, size) {
      const [[x, y], half] = [at(place), 0.3 * size * em * words.length + 2];
      const spot = {
        x: Math.min(width - half, Math.max(half, x)),
        y: Math.min(width - em, Math.max(em, y)),
        half,
      };
      const covers = (other) =>
        Math.abs(other.x - spot.x) < half + other.half && Math.abs(other.y - spot.y) < size * em;
      for (let tries = 0; tries < 16 && labels.some(covers); tries++)
        spot.y += (tries % 2 ? 1 : -1) * (tries + 1) * 0.25 * em; // above and below, in turn
      if (labels.some(covers)) return; // further off, it would point at the wrong place
      labels.push(spot);
      text(words, spot.x, spot.y, { colour, size, bold: true });
    }

    if (scene.grid) context.drawImage(grid, 0, 0, width, width);
    else {
      for (const x of across) line([at([x, bottom]), at([x, top])], GRID, x ? 0.5 : 1.5);
      for (const y of down) line([at([left, y]), at([right, y])], GRID, y ? 0.5 : 1.5);
      const size = Math.max(1.5, width / (dots.length > 3000 ? 170 : dots.length > 1800 ? 125 : 80));
      context.globalAlpha = 0.7;
      for (let i = 0; i < dots.length; i += 3) {
        const [x, y] = [(dots[i] * width) / 1000, width - (dots[i + 1] * width) / 1000];
        bar(x - size / 2, y - size / 2, size, size, COLOURS.at(dots[i + 2] % COLOURS.length));
      }
      context.globalAlpha = 1;
    }
    line(CIRCLE.map(at), FAINT, 1.5, [6, 5]);
    for (const x of across)
      if (Math.abs(at([x, 0])[0] - width / 2) < width / 2 - 1.5 * em)
        text(x, at([x, 0])[0], width - 0.7 * em);
    for (const y of down)
      if (Math.abs(at([0, y])[1] - width / 2) < width / 2 - 1.5 * em)
        text(y, 4, at([0, y])[1], { align: "left" });
    text(`${scene.map.axes[0]} →`, width - 5, width - 1.8 * em, { align: "right" });
    text(`↑ ${scene.map.axes[1]}`, 4, 0.8 * em, { align: "left" });
    for (const { name, index, place } of scene.grid ? [] : scene.map.classes)
      label(name, place, COLOURS[index % COLOURS.length], name.length > 2 || width < 15 * em ? 1.15 : 1.7);
    scene.map.legend?.forEach((name, i, { length }) =>
      text(name, width - (length - i) * 0.85 * em, 0.8 * em, { colour: COLOURS[i], bold: true }),
    );
    if (scene.drawing) {
      const [x, y] = at(scene.drawing.place);
      line(scene.drawing.ellipse.map(at), INK, 2);
      bar(x - 2, y - 2, 4, 4, INK);
      text(
        scene.drawing.name,
        Math.min(width - 3.5 * em, Math.max(3.5 * em, x)),
        y + (y > 0.8 * width ? -2 : 2) * em,
        { colour: INK, bold: true },
      );
    }
  });

  function addMarker(context, side) {
    context.drawImage(layer, 0, 0, side, side);
    if (marker.hidden) return;
    context.beginPath();
    context.arc(here[0] * side, here[1] * side, side / 50, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: "#000", lineWidth: side / 70 }).stroke();
    Object.assign(context, { strokeStyle: "#fff", lineWidth: side / 150 }).stroke();
  }

  grid.onload = repaint;
  if (move) {
    Object.assign(canvas, {
      tabIndex: 0,
      role: "application",
      ariaLabel: `${name}. Drag, or use the arrow keys.`,
    });
    drag(canvas, { move: (places) => goTo(places.at(-1)), end });
    canvas.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      goTo((here ?? [0.5, 0.5]).map((value, i) => value + 0.02 * ARROWS[event.key][i]));
      end();
    };
  }

  return {
    mark,
    // What moves is painted on a layer of its own. Returns a function that repaints it.
    overlay: (paint) =>
      surface(layer, (pen) => {
        const at = (place) => toScreen(place).map((value) => value * pen.width);
        if (scene?.map) paint({ ...pen, at, circle: CIRCLE.map(at) });
      }),
    panel: panel([title, saver(canvas, fileName, addMarker)], area),
    // Takes { map, grid, drawing }; see ../panels/plane.py.
    show(next) {
      scene = next;
      title.textContent = scene.map?.title ?? "Latent map";
      area.hidden = !scene.map;
      const backdrop = JSON.stringify([scene.map, scene.grid, scene.drawing]);
      if (!scene.map || backdrop === painted) return;
      painted = backdrop;
      dots = scene.map.dots ? scene.map.dots.split(" ").map(Number) : [];
      if (scene.grid) grid.src = scene.grid;
      repaint();
    },
  };
}
