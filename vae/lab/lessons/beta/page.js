import { map } from "../../map/map.js";
import { pad } from "../../pad/pad.js";
import { box, element, panel, screen, span } from "../../web/dom.js";
import { axes, BLUE, chartCanvas, INK, ORANGE, surface } from "../../web/plot.js";
import { lesson, tag } from "../shell.js";

export default lesson((live, lit) => {
  const canvas = pad(live);
  const name = (what) => () => `${live.input.model} ${what}`;
  const [plane, output] = [map(name("map")), screen("Reconstruction", name("reconstruction"))];
  const samples = element("img", { className: "film", alt: "Samples from the prior" });
  const chart = chartCanvas("KL against reconstruction loss, for each beta");
  let family, frame;

  function showMember() {
    const member = family[live.input.model];
    plane.show(member.map);
    samples.src = member.samples;
    repaintChart();
  }

  const repaintPlane = plane.overlay(({ at, line, dot }) => {
    if (!frame?.ellipse) return;
    line(frame.ellipse.map(at), ORANGE, lit("rate") ? 6 : 2.5);
    dot(at(frame.mean), 4, ORANGE);
  });

  // Rate runs along a square-root scale, or the model at beta 0 would squeeze the rest together.
  const repaintChart = surface(chart, (pen) => {
    if (!family) return;
    const [members, { rate, distortion }] = [Object.values(family), family[live.input.model]];
    const [rates, distortions] = ["rate", "distortion"].map((term) => members.map((member) => member[term]));
    const at = axes(
      pen,
      {
        range: [0, 1.1 * Math.max(...rates)],
        name: `KL ${rate.toFixed(1)}`,
        warp: Math.sqrt,
        ticks: [0, 1, 5, 10, 25, 50],
      },
      {
        range: [Math.min(...distortions) - 40, Math.max(...distortions) + 10],
        name: `Reconstruction loss ${distortion.toFixed(1)}, mean of test digits`,
      },
    );
    const points = rates.map((value, i) => at([value, distortions[i]]));
    pen.line(points, BLUE, 2);
    points.forEach(([x, y], i) => {
      pen.dot([x, y], 3.5, BLUE);
      pen.text(
        `β ${members[i].beta}`,
        x + (i > 3 ? 1.8 : 0.4) * pen.em,
        y + (i > 3 ? 0.2 : i % 2 ? -1 : 1.1) * pen.em,
      );
    });
    pen.dot(at([rate, distortion]), 8.5, INK);
    pen.dot(at([rate, distortion]), 7, ORANGE);
  });

  return {
    side: [canvas.panel, tag(output.panel, "distortion")],
    main: [tag(plane.panel, "rate"), panel(span("Samples of the prior"), samples)],
    controls: [tag(box("", live.control("model")), "beta"), tag(chart, "rate", "distortion")],
    relight: repaintPlane,
    edited: showMember,
    show(scene) {
      family = scene.family;
      canvas.show(scene.pad);
      showMember();
    },
    paint([next], sent) {
      frame = sent.model === live.input.model ? next : null;
      output.paint(next.image);
      repaintPlane();
    },
  };
});
