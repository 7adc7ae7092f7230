import { box, element, panel, reading, screen, span } from "../dom.js";
import { labelled } from "../input.js";
import { map } from "../map.js";
import { pad } from "../pad.js";
import { axes, BLUE, chartCanvas, INK, ORANGE, surface } from "../plot.js";
import { tag } from "./shell.js";

export default function (stage, live, lit) {
  const canvas = pad(live);
  const name = (what) => () => `${live.input.model} ${what}`;
  const plane = map(name("map"), { name: "Map of codes" });
  const output = screen("Reconstruction", name("reconstruction"));
  const samples = element("img", { className: "film", alt: "Samples from the prior" });
  const chart = chartCanvas("Rate against distortion, for each beta");
  const figures = reading();
  let family, frame;
  const member = () => family[live.input.index];

  const beta = labelled("Beta", [0, 5], (index) => family[index].beta, {
    step: 1,
    move,
    end: () => live.choose("index", live.input.index),
  });

  function move(index) {
    Object.assign(live.input, { index, model: family[index].name });
    live.move();
    showMember();
  }

  function showMember() {
    const { map, samples: sheet, rate, distortion } = member();
    plane.show({ map });
    samples.src = sheet;
    figures.show([
      "On the test digits",
      `Rate ${rate.toFixed(1)}, distortion ${distortion.toFixed(1)}`,
      "In nats",
    ]);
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
    const x = {
      range: [0, 1.1 * Math.max(...family.map(({ rate }) => rate))],
      name: "Rate",
      warp: Math.sqrt,
      ticks: [0, 1, 5, 10, 25, 50],
    };
    const distortions = family.map(({ distortion }) => distortion);
    const at = axes(pen, x, {
      range: [Math.min(...distortions) - 10, Math.max(...distortions) + 14],
      name: "Distortion",
    });
    const points = family.map(({ rate, distortion }) => at([rate, distortion]));
    pen.line(points, BLUE, 2);
    family.forEach((other, i) => {
      const [chosen, [left, top]] = [other === member(), points[i]];
      pen.dot(points[i], chosen ? 7 : 3.5, chosen ? ORANGE : BLUE);
      if (chosen)
        pen.text(`β ${other.beta}`, left + 1.7 * pen.em, top - 0.7 * pen.em, { colour: INK, bold: true });
    });
  });

  stage.append(
    canvas.panel,
    tag(output.panel, "distortion"),
    tag(plane.panel, "rate"),
    panel(span("Prior samples"), samples),
    box("figures", box("controls", tag(beta.row, "beta"), figures.node), tag(chart, "rate", "distortion")),
  );

  return {
    relight: repaintPlane,
    show(scene, input) {
      family = scene.family;
      canvas.show(scene.pad);
      beta.set(input.index);
      showMember();
    },
    paint([next], sent) {
      frame = sent.index === live.input.index ? next : null;
      output.paint(next.image);
      repaintPlane();
    },
  };
}
