// Canvases that are painted at their size on the screen, so their text is the page's size.

import { element } from "./dom.js";

export const [INK, FAINT, GRID, BLUE, ORANGE] = ["#fff", "#c3cad6", "#39414f", "#5b9bf0", "#f2a04c"];

export function chartCanvas(ariaLabel = null, className = "chart") {
  return element("canvas", { className, role: "img", ariaLabel });
}

// Returns a function that repaints. `paint` gets a pen, and works in CSS pixels.
export function surface(canvas, paint) {
  const context = canvas.getContext("2d");
  let [width, height, em] = [0, 0, 14];

  function text(
    words,
    x,
    y,
    { colour = FAINT, outline = "#000", align = "center", size = 1, bold = false } = {},
  ) {
    context.font = `${bold ? 700 : 400} ${size * em}px sans-serif`;
    Object.assign(context, {
      textAlign: align,
      textBaseline: "middle",
      lineJoin: "round",
      lineWidth: 3,
    });
    Object.assign(context, { strokeStyle: outline, fillStyle: colour });
    context.strokeText(words, x, y);
    context.fillText(words, x, y);
  }

  function line(points, colour, lineWidth = 1, dash = []) {
    context.beginPath();
    for (const point of points) context.lineTo(...point);
    context.setLineDash(dash);
    Object.assign(context, { strokeStyle: colour, lineWidth }).stroke();
    context.setLineDash([]);
  }

  function bar(x, y, across, down, colour) {
    context.fillStyle = colour;
    context.fillRect(x, y, across, down);
  }

  function dot([x, y], radius, colour) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(context, { fillStyle: colour }).fill();
  }

  function arrow(from, [x, y], colour, lineWidth) {
    const angle = Math.atan2(y - from[1], x - from[0]);
    const barb = (turn) => [x - 0.7 * em * Math.cos(angle + turn), y - 0.7 * em * Math.sin(angle + turn)];
    line([from, [x, y]], colour, lineWidth);
    line([barb(0.5), [x, y], barb(-0.5)], colour, lineWidth);
  }

  function repaint() {
    if (!width) return;
    context.setTransform(canvas.width / width, 0, 0, canvas.height / height, 0, 0);
    context.clearRect(0, 0, width, height);
    paint({ context, width, height, em, text, line, bar, dot, arrow });
  }

  new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    if (!width) return;
    em = parseFloat(getComputedStyle(canvas).fontSize);
    const density = Math.max(devicePixelRatio, 1);
    Object.assign(canvas, { width: Math.round(width * density), height: Math.round(height * density) });
    repaint();
  }).observe(canvas);
  return repaint;
}

// Round numbers from low to high, at most about `count` of them.
export function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, i) => +((first + i) * step).toPrecision(6),
  );
}

// Paints a grid with numbers and names, and returns the way from data to pixels.
// Each axis is { range, name } and may have a `warp`, such as Math.log, with its own `ticks`.
export function axes({ width, height, em, text, line }, x, y) {
  const share = ({ range: [low, high], warp = (value) => value }, value) =>
    (warp(value) - warp(low)) / (warp(high) - warp(low));
  const upright = ticks(...y.range, Math.max(2.5, height / (3 * em)));
  const left = em * (0.6 + 0.58 * Math.max(...upright.map((tick) => String(tick).length)));
  const bottom = height - 1.4 * em;
  const at = ([across, up]) => [
    left + (width - left - 1.4 * em) * share(x, across),
    bottom - (bottom - 1.5 * em) * share(y, up),
  ];
  for (const tick of x.ticks ?? ticks(...x.range, Math.max(2, width / (6 * em)))) {
    const [across] = at([tick, y.range[0]]);
    line(
      [
        [across, 1.5 * em],
        [across, bottom],
      ],
      GRID,
    );
    text(tick, across, height - 0.7 * em);
  }
  for (const tick of upright) {
    const [, down] = at([x.range[0], tick]);
    line(
      [
        [left, down],
        [width - em, down],
      ],
      GRID,
    );
    text(tick, left - 4, down, { align: "right" });
  }
  text(`↑ ${y.name}`, 5, 0.8 * em, { align: "left" });
  text(`${x.name} →`, width - em, bottom - 0.7 * em, { align: "right" });
  return at;
}
