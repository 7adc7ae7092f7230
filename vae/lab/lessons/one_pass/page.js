import { map } from "../../map/map.js";
import { pad } from "../../pad/pad.js";
import { box, reading, screen } from "../../web/dom.js";
import { BLUE, INK, ORANGE } from "../../web/plot.js";
import { lesson, tag } from "../shell.js";

const SNAP = 0.25; // noise as small as this becomes none, which a hand could not hit
const pair = (values, digits = 2) => `(${values.map((value) => (value + 0).toFixed(digits)).join(", ")})`;

export default lesson((live, lit) => {
  const canvas = pad(live);
  const output = screen("Decoded image", () => "decoded image");
  const plane = map(() => "the pass", { name: "The posterior on the latent plane" });
  const noise = map(() => "noise", {
    name: "Noise",
    snap: SNAP,
    move: (place) => live.edit("noise", place),
    end: live.commit,
  });
  const [sum, slopes] = [reading(), reading()];
  let frame = {};

  const repaint = plane.overlay(({ at, line, dot, arrow, em }) => {
    if (!frame.z) return;
    const [z, [across, up]] = [at(frame.z), frame.slopes[0]];
    const length = (3 * em) / (Math.hypot(across, up) || 1);
    line(frame.ellipse.map(at), INK, lit("std") ? 6 : 2);
    arrow(z, [z[0] - across * length, z[1] + up * length], BLUE, lit("slope") ? 6 : 2.5);
    dot(at(frame.mean), lit("mean") ? 10 : 3.5, INK);
    dot(z, lit("z") ? 11 : 5, ORANGE);
  });

  return {
    side: [canvas.panel, output.panel],
    main: [
      tag(plane.panel, "z", "mean", "std"),
      box("figures", tag(sum.node, "z"), tag(slopes.node, "slope")),
    ],
    controls: [box("noise", tag(noise.panel, "noise"), live.control("quiet"))],
    relight: repaint,
    show(scene) {
      canvas.show(scene.pad);
      plane.show(scene.map);
      noise.show(scene.noise);
      noise.mark(live.input.noise);
    },
    paint([next], input) {
      frame = next;
      output.paint(frame.image);
      repaint();
      const [ofZ, ofMean, ofStd] = frame.slopes?.map((slope) => pair(slope, 1)) ?? [];
      const parts = frame.z && `${pair(frame.mean)} + ${pair(frame.std)} · ${pair(input.noise)}`;
      sum.show(frame.z && ["z = μ + σ · ε", pair(frame.z), parts]);
      const heading = frame.z && `Loss ${frame.loss.toFixed(1)} nats. ∂loss/∂z:`;
      slopes.show(frame.z && [heading, ofZ, `∂loss/∂μ = ${ofMean}\n∂loss/∂σ = ${ofStd}`]);
    },
  };
});
