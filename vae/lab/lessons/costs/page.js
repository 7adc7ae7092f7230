import { map } from "../../map/map.js";
import { pad } from "../../pad/pad.js";
import { panel, span, thumbnails } from "../../web/dom.js";
import { BLUE, chartCanvas, FAINT, INK, ORANGE, surface } from "../../web/plot.js";
import { lesson, tag } from "../shell.js";

const PRIOR = Array.from({ length: 73 }, (_, i) =>
  [Math.cos, Math.sin].map((f) => 2 * f((i * Math.PI) / 36)),
);

export default lesson((live, lit) => {
  const canvas = pad(live);
  const plane = map(() => "two terms", {
    name: "Your mean",
    move: (place) => live.edit("mean", place),
    end: live.commit,
  });
  const draws = thumbnails("Draw", 4);
  const chart = chartCanvas("The two terms, yours and the encoder's");
  let frame = {};

  const repaintPlane = plane.overlay(({ at, line }) => {
    if (lit("kl")) line(PRIOR.map(at), FAINT, 5, [12, 8]);
    if (!frame.terms) return;
    line(frame.ellipses[1].map(at), INK, 2);
    line(frame.ellipses[0].map(at), ORANGE, lit("kl") ? 5 : 2.5);
  });

  const repaintChart = surface(chart, ({ width, height, em, text, bar }) => {
    if (!frame.terms) return;
    const terms = frame.terms.map((both) => both.map((term) => Math.round(10 * term) / 10));
    const sums = terms.map(([reconstruction, kl]) => reconstruction + kl);
    const scale = (width - 16) / Math.max(sums[0], 1.25 * sums[1]);
    const said = terms.map(([reconstruction, kl], row) => {
      const [top, name] = [(row * height) / 2, row ? "The encoder" : "You"];
      const words = `${name}: ${reconstruction.toFixed(1)} + KL ${kl.toFixed(1)} = ${sums[row].toFixed(1)} nats`;
      text(words, 8, top + 1.05 * em, { align: "left", colour: row ? FAINT : INK, size: 1.1 });
      const [y, thick] = [top + 1.9 * em, height / 2 - 2.4 * em];
      bar(8, y, reconstruction * scale, thick, lit("kl") ? "#2c4468" : BLUE);
      bar(8 + reconstruction * scale, y, kl * scale, thick, lit("reconstruction") ? "#5e4220" : ORANGE);
      return words;
    });
    chart.ariaDescription = said.join(". ");
  });

  return {
    side: [canvas.panel, tag(panel(span("Four codes from your cloud"), draws.node), "reconstruction")],
    main: [tag(plane.panel, "kl"), tag(chart, "kl", "reconstruction")],
    controls: [live.control("std-1"), live.control("std-2"), live.row("close", "encoder", "prior")],
    relight: () => (repaintPlane(), repaintChart()),
    show(scene) {
      canvas.show(scene.pad);
      plane.show(scene.map);
      plane.mark(live.input.mean);
    },
    paint([next]) {
      frame = next;
      draws.paint(frame.images);
      repaintPlane();
      repaintChart();
    },
  };
});
