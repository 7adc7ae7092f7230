import { pad } from "../../pad/pad.js";
import { panel, reading, screen, span } from "../../web/dom.js";
import { axes, BLUE, chartCanvas, INK, ORANGE, surface } from "../../web/plot.js";
import { lesson, tag } from "../shell.js";

export default lesson((live, lit) => {
  const canvas = pad(live);
  const seen = screen("Binarised drawing", () => "binarised drawing", "Black and white");
  const cloud = chartCanvas("The draws and their weights");
  const chart = chartCanvas("The bound against the number of draws");
  const figures = reading();
  let scene, settled;
  let frame = {};

  // The grid is too slow to follow the pen, so Python does it when the pen lifts.
  const goal = () => (live.input.strokes === settled ? scene.goal : null);
  const step = () => scene.counts.indexOf(live.input.count);

  const repaintCloud = surface(cloud, (pen) => {
    if (!frame.draws) return;
    const [reach, draws] = [3.5 * Math.max(...frame.std), frame.draws.slice(0, live.input.count)];
    const [x, y] = frame.mean.map((mean, i) => ({
      range: [mean - reach, mean + reach],
      name: `Latent ${i + 1}`,
    }));
    const [at, heaviest] = [axes(pen, x, y), Math.max(...draws.map(([, , logWeight]) => logWeight))];
    pen.line(frame.ellipse.map(at), INK, 1.5);
    for (const [across, up, logWeight] of draws) {
      const weight = Math.exp(logWeight - heaviest);
      pen.dot(
        at([across, up]),
        1 + (draws.length > 100 ? 3 : 6) * Math.sqrt(weight),
        weight > 0.05 ? ORANGE : BLUE,
      );
    }
  });

  const repaintChart = surface(chart, (pen) => {
    if (!frame.curve) return;
    const [low, high] = [frame.curve[0], Math.max(frame.curve.at(-1), goal() ?? -Infinity)];
    const margin = 0.25 * (high - low) + 0.1;
    const at = axes(
      pen,
      { range: [0.8, 1500], name: "Draws K", warp: Math.log, ticks: [1, 10, 100, 1000] },
      { range: [low - margin, high + margin], name: "Nats" },
    );
    for (const [name, part, value] of [
      ["ELBO", "elbo", low],
      ["log p(x)", "exact", goal()],
    ]) {
      if (value === null) continue;
      pen.line([at([0.8, value]), at([1500, value])], INK, lit(part) ? 5 : 1.5, [6, 4]);
      pen.text(name, at([4, value])[0], at([4, value])[1] - 0.8 * pen.em, { colour: INK, bold: true });
    }
    const place = (i, errors = 0) => at([scene.counts[i], frame.curve[i] + errors * frame.errors[i]]);
    const reached = [...frame.curve.keys()].slice(0, step() + 1);
    pen.line(
      reached.map((i) => place(i)),
      ORANGE,
      lit("estimate") ? 6 : 2.5,
    );
    for (const i of reached) pen.line([place(i, -2), place(i, 2)], ORANGE, 2);
    pen.dot(place(step()), lit("estimate") ? 8 : 4, ORANGE);
  });

  return {
    side: [canvas.panel, tag(seen.panel, "exact")],
    main: [
      tag(panel(span("The bound, estimated"), chart), "elbo", "estimate", "exact"),
      tag(panel(span("K draws, weighed"), cloud), "weight"),
    ],
    controls: [live.control("count"), figures.node],
    relight: repaintChart,
    show(next) {
      [scene, settled] = [next, live.input.strokes];
      canvas.show(scene.pad);
    },
    paint([next]) {
      frame = next;
      seen.paint(frame.seen);
      repaintCloud();
      repaintChart();
      const aim =
        goal() === null ? "log p(x) follows when the pen lifts." : `log p(x) is ${goal().toFixed(2)}.`;
      const estimate =
        frame.curve && `${frame.curve[step()].toFixed(2)} ± ${(2 * frame.errors[step()]).toFixed(2)} nats`;
      figures.show(frame.curve && ["An estimate of the bound", estimate, aim]);
    },
  };
});
