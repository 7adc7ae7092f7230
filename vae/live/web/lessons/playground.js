import { box, button, element, screen, setText } from "../dom.js";
import { labelled } from "../input.js";
import { DIGITS, map } from "../map.js";
import { axes, BLUE, chartCanvas, ORANGE, surface } from "../plot.js";
import { tag } from "./shell.js";

const BETAS = [0, 0.25, 0.5, 1, 2, 4, 8, 16, 25, 50];
const nearest = (value) => BETAS.findIndex((beta) => beta >= value);

export default function (stage, live) {
  const keep = () =>
    live.chooseAll(
      Object.fromEntries(["beta", "rate", "place", "frame"].map((name) => [name, live.input[name]])),
    );
  const plane = map(() => `playground map at step ${frame.steps}`, {
    move: (place) => set("place", place),
    end: keep,
  });
  const grid = screen("Decoded across the plane", () => `playground grid at step ${frame.steps}`);
  const output = screen("Decoded image", () => "playground image", "At the marker");
  const status = element("strong", { className: "steps" });
  let frame = {};
  let [playing, recorded] = [false, 0];

  function set(name, value) {
    live.input[name] = value;
    live.moving = true;
    if (!playing) act("look"); // otherwise the next frame brings it
  }

  // Each frame asks for the next, so training stops with the page.
  function act(action) {
    live.input.action = action;
    if (!live.refresh()) setPlaying(false);
  }

  function setPlaying(value) {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
    if (!playing) live.input.action = "look";
  }

  function advance() {
    if (!playing || !stage.isConnected) return;
    if (document.hidden || frame.error || frame.finished) return setPlaying(false);
    if (!recorded) return act("play");
    if (live.input.frame === recorded - 1) return (setPlaying(false), keep());
    setTimeout(() => playing && (scrubber.set(++live.input.frame), act("look")), 90);
  }

  const play = button("Play", () => {
    setPlaying(!playing);
    if (playing && live.input.frame === recorded - 1) live.input.frame = -1;
    advance();
  });
  const once = (name, action) => button(name, () => (setPlaying(false), act(action)));
  const [step, reset] = [once("Step", "step"), once("Reset", "reset")];
  const beta = labelled("Beta", [0, BETAS.length - 1], (i) => BETAS[i], {
    step: 1,
    move: (i) => set("beta", BETAS[i]),
    end: keep,
  });
  const rate = labelled("Learning rate", [-4, -1], (power) => (10 ** power).toPrecision(1), {
    move: (power) => set("rate", 10 ** power),
    end: keep,
  });
  const scrubber = labelled("Recording", [0, 1], () => "", {
    step: 1,
    move: (i) => (setPlaying(false), set("frame", i)),
    end: keep,
  });

  const curves = [
    ["Reconstruction", "reconstruction", BLUE],
    ["KL", "kl", ORANGE],
  ].map(([name, part, colour], i) => {
    const chart = chartCanvas(`${name} by step`);
    const repaint = surface(chart, (pen) => {
      const points = (frame.history ?? []).map((row) => [row[0], row[i + 1]]);
      const values = points.map(([, value]) => value);
      const range = points.length
        ? [i ? 0 : Math.min(...values) - 5, 1.05 * Math.max(...values) + 0.1]
        : [0, 1];
      const now = points.length ? ` ${values.at(-1).toFixed(1)} nats` : "";
      pen.line(
        points.map(
          axes(
            pen,
            { range: [0, Math.max(10, frame.steps ?? 0)], name: "Step" },
            { range, name: name + now },
          ),
        ),
        colour,
        2,
      );
    });
    return { node: tag(chart, part), repaint };
  });

  const controls = box(
    "controls",
    box("row", play, step, reset, status),
    tag(beta.row, "beta"),
    tag(rate.row, "rate"),
    scrubber.row,
  );
  stage.append(
    tag(plane.panel, "kl"),
    tag(grid.panel, "reconstruction"),
    box("curves", ...curves.map(({ node }) => node)),
    box("figures", controls, output.panel),
  );

  return {
    show(scene, input) {
      recorded = scene.frames;
      for (const node of [step, reset, beta.row, rate.row, output.panel]) node.hidden = Boolean(recorded);
      scrubber.row.hidden = !recorded;
      scrubber.input.max = Math.max(1, recorded - 1);
      scrubber.set(input.frame);
      beta.set(nearest(input.beta));
      rate.set(Math.log10(input.rate));
    },
    paint([next], sent) {
      if (live.input.action === sent.action && !playing) live.input.action = "look"; // a step is taken once
      frame = next;
      advance(); // before painting, so Python trains meanwhile
      setText(status, frame.error ?? `Step ${frame.steps.toLocaleString("en")}`);
      if (frame.error) return;
      plane.show({
        map: {
          title: "1,000 codes",
          axes: ["Latent 1", "Latent 2"],
          classes: [],
          legend: DIGITS,
          bounds: frame.bounds,
          dots: frame.dots,
        },
      });
      if (!recorded) plane.mark(live.input.place);
      grid.paint(frame.grid);
      setText(grid.heading, `Decoded, to ±${frame.span.toFixed(1)}`);
      output.paint(frame.image);
      for (const { repaint } of curves) repaint();
    },
  };
}
