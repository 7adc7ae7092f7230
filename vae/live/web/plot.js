// Canvases that are painted at their size on the screen, so their text is the page's size.

export const [INK, FAINT, GRID, BLUE, ORANGE] = ["#fff", "#c3cad6", "#39414f", "#5b9bf0", "#f2a04c"];

// Returns a function that repaints. `paint` gets a pen, and works in CSS pixels.
export function surface(canvas, paint) {
  const context = canvas.getContext("2d");
  let [width, height, em] = [0, 0, 14];

  function text(words, x, y, { colour = FAINT, align = "center", size = 1, bold = false } = {}) {
    context.font = `${bold ? 700 : 400} ${size * em}px sans-serif`;
    Object.assign(context, { textAlign: align, textBaseline: "middle", lineJoin: "round", lineWidth: bold ? 0.3 * size * em : 3 });
    Object.assign(context, { strokeStyle: "#000", fillStyle: colour });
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

  function repaint() {
    if (!width) return;
    context.setTransform(canvas.width / width, 0, 0, canvas.height / height, 0, 0);
    context.clearRect(0, 0, width, height);
    paint({ context, width, height, em, text, line, bar });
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
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(6));
}
