import { box, panel, reading, screen, span } from "../dom.js";
import { labelled } from "../input.js";
import { pad } from "../pad.js";
import { axes, BLUE, chartCanvas, INK, ORANGE, surface } from "../plot.js";
import { tag } from "./shell.js";

export default function (stage, live, lit) {
  const canvas = pad(live);
  const seen = screen("Binarised drawing", () => "binarised drawing", "Binarised");
  const cloud = chartCanvas("The draws and their weights", "chart square");
  const chart = chartCanvas("The bound against the number of draws");
  const figures = reading();
  let scene, settled;
  let frame = {};
  // The grid is too slow to follow the pen, so Python does it when the pen lifts.
  const exact = () => (live.input.strokes === settled ? scene.exact : null);

  const count = labelled("Draws K", [0, 6], (step) => scene.counts[step].toLocaleString("en"), {
    step: 1,
    move(step) {
      live.input.step = step;
      live.move();
    },
    end: () => live.choose("step", live.input.step),
  });

  const repaintCloud = surface(cloud, (pen) => {
    if (!frame.draws) return;
    const reach = 3.5 * Math.max(...frame.std);
    const [x, y] = frame.mean.map((mean, i) => ({
      range: [mean - reach, mean + reach],
      name: `Latent ${i + 1}`,
    }));
    const at = axes(pen, x, y);
    pen.line(frame.ellipse.map(at), INK, 1.5);
    const largest = frame.draws.length > 100 ? 3 : 6;
    for (const [across, up, weight] of frame.draws)
      pen.dot(at([across, up]), 1 + largest * Math.sqrt(weight), weight > 0.05 ? ORANGE : BLUE);
  });

  const repaintChart = surface(chart, (pen) => {
    if (!frame.curve) return;
    const [low, high] = [frame.curve[0], Math.max(frame.curve.at(-1), exact() ?? -Infinity)];
    const margin = 0.25 * (high - low) + 0.1;
    const at = axes(
      pen,
      { range: [0.8, 1500], name: "Draws K", warp: Math.log, ticks: [1, 10, 100, 1000] },
      { range: [low - margin, high + margin], name: "Nats" },
    );
    for (const [name, part, value] of [
      ["ELBO", "elbo", low],
      ["log p(x)", "exact", exact()],
    ]) {
      if (value === null) continue;
      pen.line([at([0.8, value]), at([1500, value])], INK, lit(part) ? 5 : 1.5, [6, 4]);
      pen.text(name, at([30, value])[0], at([30, value])[1] - 0.8 * pen.em, { colour: INK, bold: true });
    }
    const points = frame.curve.map((value, i) => at([scene.counts[i], value]));
    pen.line(points.slice(0, live.input.step + 1), ORANGE, lit("estimate") ? 6 : 2.5);
    pen.dot(points[live.input.step], lit("estimate") ? 10 : 6, ORANGE);
  });

  stage.append(
    canvas.panel,
    tag(seen.panel, "exact"),
    tag(panel(span("K draws, weighed"), cloud), "weight"),
    box("figures", box("controls", count.row, figures.node), tag(chart, "elbo", "estimate", "exact")),
  );

  return {
    relight: repaintChart,
    show(next, input) {
      [scene, settled] = [next, input.strokes];
      canvas.show(scene.pad);
      count.set(input.step);
    },
    paint([next], { step }) {
      frame = next;
      seen.paint(frame.seen);
      repaintCloud();
      repaintChart();
      const goal =
        exact() === null ? "log p(x) follows when the pen lifts" : `log p(x) is ${exact().toFixed(2)}`;
      figures.show(
        frame.curve && [
          "The bound",
          `${frame.curve[step].toFixed(2)} nats`,
          `The ELBO is ${frame.curve[0].toFixed(2)}; ${goal}.`,
        ],
      );
    },
  };
}
