// The latent map: examples as dots, or the plane as decoded images, and a marker to drag.

import { box, button, drag, element, note, panel, saver } from "./dom.js";

const SIDE = 800;
// From Paul Tol's colour-blind-safe schemes. Classes are named on the map as well.
const COLOURS = "#77AADD #EE8866 #EEDD88 #FFAABB #99DDFF #44BB99 #BBCC33 #CC66BB #DDDDDD #8877EE".split(" ");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function map(live, onPlace) {
  const canvas = element("canvas", { width: SIDE, height: SIDE, tabIndex: 0, role: "application" });
  canvas.ariaLabel = "Map of codes. Drag, or use the arrow keys.";
  const context = canvas.getContext("2d");
  const [marker, title, caption, grid] = [box("marker"), element("span"), note(), new Image()];
  const toggle = button("Show as images", () => live.change({ grid: !live.input.grid }));
  const area = box("map", canvas, marker);
  let scene, here, painted, labels;

  function toScreen([x, y]) {
    const [[left, bottom], [right, top]] = scene.map.bounds;
    return [(x - left) / (right - left), (top - y) / (top - bottom)];
  }

  function goTo([across, down]) {
    const [[left, bottom], [right, top]] = scene.map.bounds;
    const place = [left + across * (right - left), top - down * (top - bottom)];
    onPlace(place);
    live.move();
    mark(place);
  }

  function mark(place) {
    here = toScreen(place).map((value) => Math.min(1, Math.max(0, value)));
    Object.assign(marker.style, { left: `${100 * here[0]}%`, top: `${100 * here[1]}%` });
  }

  function write(text, place, colour, rise = 0) {
    const [x, y] = toScreen(place).map((value) => value * SIDE);
    const size = text.length > 2 ? 28 : 44;
    Object.assign(context, { font: `700 ${size}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    Object.assign(context, { fillStyle: colour, strokeStyle: "#000", lineWidth: 8, lineJoin: "round" });
    const half = context.measureText(text).width / 2;
    const label = { x: Math.min(SIDE - half, Math.max(half, x)), y: y - rise, half };
    const covers = (other) => Math.abs(other.x - label.x) < half + other.half && Math.abs(other.y - label.y) < size;
    while (labels.some(covers)) label.y -= 8;
    labels.push(label);
    context.strokeText(text, label.x, label.y);
    context.fillText(text, label.x, label.y);
  }

  function paintBackdrop() {
    context.clearRect(0, 0, SIDE, SIDE);
    labels = [];
    if (scene.grid) {
      context.drawImage(grid, 0, 0, SIDE, SIDE);
    } else {
      const dots = scene.map.dots.split(" ").map(Number);
      context.globalAlpha = 0.7;
      for (let i = 0; i < dots.length; i += 3) {
        context.fillStyle = COLOURS[dots[i + 2] % COLOURS.length];
        context.fillRect((dots[i] * SIDE) / 1000 - 2.5, SIDE - (dots[i + 1] * SIDE) / 1000 - 2.5, 5, 5);
      }
      context.globalAlpha = 1;
      for (const { name, index, place } of scene.map.classes) write(name, place, COLOURS[index % COLOURS.length]);
    }
    if (!scene.drawing) return;
    context.beginPath();
    for (const point of scene.ellipse ?? []) context.lineTo(...toScreen(point).map((value) => value * SIDE));
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 3 }).stroke();
    context.fillStyle = "#fff";
    context.fillRect(...toScreen(scene.drawing).map((value) => value * SIDE - 4), 8, 8);
    write("your drawing", scene.drawing, "#fff", 46);
  }

  grid.onload = paintBackdrop;
  drag(canvas, { move: (places) => goTo(places.at(-1)), end: () => live.finish() });
  canvas.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    goTo(here.map((value, i) => value + 0.02 * ARROWS[event.key][i]));
    live.finish();
  };

  return {
    mark,
    panel: panel([title, saver(canvas, "latent-map")], area, box("row", toggle), caption),
    show(next) {
      scene = next;
      title.textContent = scene.map?.title ?? "Latent map";
      caption.textContent = scene.notes.map + (scene.ellipse ? " The ellipse is your drawing's ±2σ." : "");
      area.hidden = toggle.hidden = !scene.map;
      toggle.ariaPressed = Boolean(scene.grid);
      const backdrop = JSON.stringify([scene.map, scene.grid, scene.drawing]);
      if (!scene.map || backdrop === painted) return;
      painted = backdrop;
      scene.grid ? (grid.src = scene.grid) : paintBackdrop();
    },
  };
}
