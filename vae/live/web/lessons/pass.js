import { box, reading, screen } from "../dom.js";
import { map } from "../map.js";
import { pad } from "../pad.js";
import { BLUE, INK, ORANGE } from "../plot.js";
import { signed, tag } from "./shell.js";

const NOISE = {
  title: "Noise ε",
  axes: ["ε₁", "ε₂"],
  bounds: [
    [-3, -3],
    [3, 3],
  ],
  dots: "",
  classes: [],
};

export default function (stage, live, lit) {
  const canvas = pad(live);
  const output = screen("Decoded image", () => "decoded image");
  const plane = map(() => "the pass", { name: "The posterior on the latent plane" });
  const noise = map(() => "noise", {
    name: "Noise",
    move,
    end: () => live.choose("noise", live.input.noise),
  });
  const [sum, slopes] = [reading(), reading()];
  let frame = {};

  function move(place) {
    live.input.noise = place;
    live.move();
  }

  const repaint = plane.overlay(({ at, line, dot, arrow, em }) => {
    if (!frame.z) return;
    const [z, [across, up]] = [at(frame.z), frame.slopes[0]];
    const length = (3 * em) / (Math.hypot(across, up) || 1);
    line(frame.ellipse.map(at), INK, lit("std") ? 6 : 2);
    arrow(z, [z[0] - across * length, z[1] + up * length], BLUE, lit("slope") ? 6 : 2.5);
    dot(at(frame.mean), lit("mean") ? 10 : 3.5, INK);
    dot(z, lit("z") ? 11 : 5, ORANGE);
  });

  stage.append(
    canvas.panel,
    tag(plane.panel, "z", "mean", "std"),
    tag(noise.panel, "noise"),
    output.panel,
    box("figures", tag(sum.node, "z"), tag(slopes.node, "slope")),
  );

  return {
    relight: repaint,
    show(scene, input) {
      canvas.show(scene.pad);
      plane.show(scene);
      noise.show({ map: NOISE });
      noise.mark(input.noise);
    },
    paint([next], input) {
      frame = next;
      output.paint(frame.image);
      repaint();
      sum.show(
        frame.z && [
          "z = μ + σ · ε",
          signed(frame.z),
          `${signed(frame.mean)} + ${signed(frame.std)} · ${signed(input.noise)}`,
        ],
      );
      const [ofZ, ofMean, ofStd] = frame.slopes?.map((pair) => signed(pair, 1)) ?? [];
      slopes.show(
        frame.z && [
          `Cost ${frame.cost.toFixed(1)} nats. ∂cost/∂z:`,
          ofZ,
          `∂cost/∂μ = ${ofMean}\n∂cost/∂σ = ${ofStd}`,
        ],
      );
    },
  };
}
