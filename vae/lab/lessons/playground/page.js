import { map } from "../../map/map.js";
import { box, element, screen, setText } from "../../web/dom.js";
import { playButton } from "../../web/input.js";
import { axes, BLUE, chartCanvas, ORANGE, surface } from "../../web/plot.js";
import { lesson, tag } from "../shell.js";

export default lesson((live) => {
  const recording = live.data.controls.frame?.options;
  const marker = recording ? {} : { move: (place) => live.edit("place", place), end: live.commit };
  const plane = map(() => `playground map at step ${frame.steps}`, marker);
  const grid = screen("Decoded across the plane", () => `playground grid at step ${frame.steps}`);
  const output = screen(
    "Decoded image",
    () => "playground image",
    recording ? "At the middle" : "At the marker",
  );
  const status = element("strong", { className: "steps" });
  let scene, timer;
  let frame = {};

  // Each frame asks for the next, so training stops with the page.
  function advance() {
    clearTimeout(timer);
    live.input.playing = play.playing;
    if (!play.playing || !status.isConnected) return;
    const ended = frame.finished || live.input.frame === recording?.length - 1;
    if (document.hidden || frame.error || ended) play.pause();
    else if (recording)
      timer = setTimeout(() => live.edit("frame", live.input.frame + 1) || play.pause(), 90);
    else if (!live.refresh()) play.pause();
  }

  const play = playButton(() => {
    if (!play.playing) live.commit();
    else if (live.input.frame === recording?.length - 1) live.edit("frame", 0);
    advance();
  });
  const [buttons, scrubber] = [live.row("step", "reset"), live.control("frame")];
  buttons.onclick = scrubber.onpointerdown = play.pause;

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
      const at = axes(
        pen,
        { range: [0, Math.max(10, frame.steps ?? 0)], name: "Step" },
        { range, name: name + now },
      );
      pen.line(points.map(at), colour, 2);
    });
    return { node: tag(chart, part), repaint };
  });

  return {
    side: [tag(grid.panel, "reconstruction"), output.panel],
    main: [tag(plane.panel, "kl"), box("figures", ...curves.map(({ node }) => node))],
    controls: [
      box("row", play.node, buttons, status),
      tag(box("", live.control("beta")), "beta"),
      tag(box("", live.control("rate"), scrubber), "rate"),
      live.row("undo", "redo"),
    ],
    show: (next) => (scene = next),
    paint([next]) {
      frame = next;
      advance(); // before painting, so Python trains meanwhile
      setText(status, frame.error ?? `Step ${frame.steps.toLocaleString("en")}`);
      if (frame.error) return;
      plane.show({ ...scene.map, bounds: frame.bounds, picture: frame.picture });
      if (!recording) plane.mark(live.input.place);
      grid.paint(frame.grid);
      setText(grid.heading, `What it paints, from −${frame.span.toFixed(1)} to ${frame.span.toFixed(1)}`);
      output.paint(frame.image);
      for (const { repaint } of curves) repaint();
    },
  };
});
