// The latent map: the picture that Python drew, with words on it, a legend, and a marker to drag.
import { box, element, panel, saver, setText, span } from "../web/dom.js";
import { ARROWS, drag } from "../web/input.js";
import { INK, surface, ticks } from "../web/plot.js";

const within = (value, low, high) => Math.min(high, Math.max(low, value));

// move(place) is called while the marker is dragged, then end(). Without them it is only a picture.
// A drag to within `snap` of the origin lands on it.
export function map(fileName, { move = null, end = null, name = "Map of codes", snap = 0 } = {}) {
  const canvas = element("canvas", { role: "img", ariaLabel: name });
  const [marker, title, legend] = [box("marker"), span(), box("legend")];
  const layer = element("canvas", { className: "layer", ariaHidden: true });
  const area = box("map", canvas, layer, marker);
  let scene, picture, here, painted, listed;
  let [asked, loaded] = [0, 0];
  marker.hidden = true;

  // From a place in latent space to fractions of the canvas.
  function toScreen([x, y]) {
    const [[left, bottom], [right, top]] = scene.bounds;
    return [(x - left) / (right - left), (top - y) / (top - bottom)];
  }

  function goTo(fractions, snap) {
    const [[left, bottom], [right, top]] = scene.bounds;
    const [across, down] = fractions.map((value) => within(value, 0, 1));
    const exact = [left + across * (right - left), top - down * (top - bottom)];
    const place = Math.hypot(...exact) < snap ? [0, 0] : exact;
    move(place);
    mark(place);
  }

  function mark(place) {
    const exact = toScreen(place);
    here = exact.map((value) => within(value, 0, 1));
    marker.hidden = false;
    marker.classList.toggle(
      "outside",
      here.some((value, i) => Math.abs(value - exact[i]) > 0.002),
    );
    marker.classList.toggle("right", here[0] > 0.5);
    Object.assign(marker.style, { left: `${100 * here[0]}%`, top: `${100 * here[1]}%` });
  }

  const repaint = surface(canvas, ({ context, width, em, text, line, bar }) => {
    if (!scene || !picture) return;
    const at = (place) => toScreen(place).map((value) => value * width);
    const [[left, bottom], [right, top]] = scene.bounds;
    const isClear = (pixel) => Math.abs(pixel - width / 2) < width / 2 - 1.5 * em;
    const labels = [];

    // On a patch of its colour, and moved aside if another is there.
    function label(words, place, colour, size) {
      const [x, y] = place;
      const [half, high] = [0.31 * size * em * words.length + 3, 1.1 * size * em];
      const spot = { x: within(x, half, width - half), y: within(y, em, width - em), half };
      const covers = (other) =>
        Math.abs(other.x - spot.x) < half + other.half && Math.abs(other.y - spot.y) < high;
      for (let tries = 0; tries < 24 && labels.some(covers); tries++)
        spot.y += (tries % 2 ? 1 : -1) * (tries + 1) * 0.25 * em; // above and below, in turn
      if (labels.some(covers)) return; // further off, it would point at the wrong place
      labels.push(spot);
      bar(spot.x - half - 2, spot.y - high / 2 - 3, 2 * half + 4, high + 4, "#000");
      bar(spot.x - half, spot.y - high / 2 - 1, 2 * half, high, colour);
      text(words, spot.x, spot.y, { colour: "#000", outline: colour, size, bold: true });
    }

    context.globalAlpha = scene.classes.length ? 0.75 : 1; // so that what lies over the dots shows
    context.drawImage(picture, 0, 0, width, width);
    context.globalAlpha = 1;
    for (const x of ticks(left, right, Math.max(3, width / (3.5 * em))))
      if (isClear(at([x, 0])[0])) text(x, at([x, 0])[0], width - 0.7 * em);
    for (const y of ticks(bottom, top, Math.max(3, width / (3.5 * em))))
      if (isClear(at([0, y])[1])) text(y, 4, at([0, y])[1], { align: "left" });
    text(`${scene.axes[0]} →`, width - 5, width - 1.8 * em, { align: "right" });
    text(`↑ ${scene.axes[1]}`, 4, 0.8 * em, { align: "left" });
    if (scene.mark) {
      const [x, y] = at(scene.mark.mean);
      labels.push({ x, y, half: 6 }); // so that no name hides under it
      label(scene.mark.name, [x, y + (y > 0.8 * width ? -2 : 2) * em], INK, 1);
    }
    for (const { name, colour, place } of scene.classes)
      if (place && toScreen(place).every((value) => value >= 0 && value <= 1))
        label(name.slice(0, 16), at(place), colour, name.length > 2 || width < 20 * em ? 1 : 1.3);
    if (scene.mark) {
      line(scene.mark.ellipse.map(at), INK, 2);
      bar(...at(scene.mark.mean).map((value) => value - 2), 4, 4, INK);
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

  if (move) {
    Object.assign(canvas, {
      tabIndex: 0,
      role: "application",
      ariaLabel: `${name}. Drag, or use the arrow keys.`,
    });
    drag(canvas, { move: (places) => goTo(places.at(-1), snap), end });
    canvas.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      goTo(
        (here ?? [0.5, 0.5]).map((value, i) => value + 0.02 * ARROWS[event.key][i]),
        0,
      );
      end();
    };
  }

  return {
    mark,
    // What moves is painted on a layer of its own. Returns a function that repaints it.
    overlay: (paint) =>
      surface(
        layer,
        (pen) => scene && paint({ ...pen, at: (place) => toScreen(place).map((v) => v * pen.width) }),
      ),
    panel: panel([title, saver(canvas, fileName, addMarker)], area, legend),
    // Takes a scene from __init__.py, or null.
    show(next) {
      scene = next;
      setText(title, scene?.title ?? "Map of codes");
      area.hidden = legend.hidden = !scene;
      if (!scene || painted === (painted = JSON.stringify(scene))) return;
      const [image, number] = [new Image(), ++asked];
      image.onload = () => number > loaded && (([picture, loaded] = [image, number]), repaint());
      image.src = scene.picture;
      const entry = ({ name, colour }) => element("span", { style: `--colour: ${colour}` }, name);
      if (listed !== (listed = JSON.stringify(scene.classes)))
        legend.replaceChildren(...scene.classes.map(entry), span("◌ bell curve, 2σ"));
    },
  };
}
