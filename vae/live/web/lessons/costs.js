import { box, button, element, panel, setText, span, thumbnails } from "../dom.js";
import { labelled } from "../input.js";
import { map } from "../map.js";
import { pad } from "../pad.js";
import { BLUE, chartCanvas, FAINT, INK, ORANGE, surface } from "../plot.js";
import { tag } from "./shell.js";

export default function (stage, live, lit) {
  const canvas = pad(live);
  const keep = () => live.chooseAll({ mean: live.input.mean, std: live.input.std });
  const plane = map(() => "two costs", { name: "Your mean", move: (place) => set("mean", place), end: keep });
  const draws = thumbnails("Draw", 4);
  const chart = chartCanvas();
  const verdict = element("strong", { role: "status" });
  let frame = {};

  function set(name, value) {
    live.input[name] = value;
    live.move();
  }

  // On a log scale, since good spreads are a few hundredths and the prior's is 1.
  const spreads = [0, 1].map((i) =>
    labelled(`Spread ${i + 1}`, [-2.5, 0.5], (power) => (10 ** power).toFixed(3), {
      move: (power) => set("std", (live.input.std ?? frame.yours?.std ?? [1, 1]).with(i, 10 ** power)),
      end: keep,
    }),
  );
  const reset = button("The encoder's own", () => live.chooseAll({ mean: null, std: null }));

  const repaintPlane = plane.overlay(({ at, line, circle }) => {
    if (lit("kl")) line(circle, ORANGE, 5);
    if (!frame.yours) return;
    line(frame.encoder.ellipse.map(at), INK, 2);
    line(frame.yours.ellipse.map(at), ORANGE, lit("kl") ? 5 : 2.5);
  });

  const repaintChart = surface(chart, ({ width, height, em, text, bar }) => {
    if (!frame.yours) return;
    const scale = (width - 16) / Math.max(1.25 * frame.encoder.sum, frame.yours.sum);
    [
      ["You", frame.yours],
      ["Encoder", frame.encoder],
    ].forEach(([name, { reconstruction, kl, sum }], row) => {
      const top = (row * height) / 2;
      const words = `${name}: ${reconstruction.toFixed(1)} + KL ${kl.toFixed(1)} = ${sum.toFixed(1)} nats`;
      text(words, 8, top + 1.05 * em, { align: "left", colour: row ? FAINT : INK, size: 1.1 });
      const [y, thick] = [top + 1.9 * em, height / 2 - 2.4 * em];
      bar(8, y, reconstruction * scale, thick, lit("kl") ? "#2c4468" : BLUE);
      bar(8 + reconstruction * scale, y, kl * scale, thick, lit("reconstruction") ? "#5e4220" : ORANGE);
    });
  });

  const controls = box("controls", ...spreads.map(({ row }) => row), box("row", reset, verdict));
  stage.append(
    canvas.panel,
    tag(plane.panel, "kl"),
    tag(panel(span("Four of the draws"), draws.node), "reconstruction"),
    box("figures", tag(chart, "kl", "reconstruction"), controls),
  );

  return {
    relight: () => (repaintPlane(), repaintChart()),
    show(scene) {
      canvas.show(scene.pad);
      plane.show(scene);
    },
    paint([next], sent) {
      frame = next;
      draws.paint(frame.images);
      repaintPlane();
      repaintChart();
      if (!frame.yours) return setText(verdict, "");
      if (sent.mean === live.input.mean || !live.moving) plane.mark(frame.yours.mean);
      if (sent.std === live.input.std || !live.moving)
        spreads.forEach(({ set }, i) => set(Math.log10(frame.yours.std[i])));
      const lead = frame.encoder.sum - frame.yours.sum;
      setText(
        verdict,
        Math.abs(lead) < 0.05
          ? "Level"
          : `${lead > 0 ? "You lead" : "It leads"} by ${Math.abs(lead).toFixed(1)}`,
      );
      chart.ariaLabel = `Your costs add up to ${frame.yours.sum.toFixed(1)} nats, the encoder's to ${frame.encoder.sum.toFixed(1)}`;
    },
  };
}
