import { box, button, note, panel, reading, screen, span } from "./dom.js";
import { pad } from "./pad.js";
import { BLUE, chartCanvas, GRID, INK, surface, ticks } from "./plot.js";

export default function (root, live) {
  const file = (what) => () => `${live.model} ${what}`;
  const canvas = pad(live);
  const seen = screen("What the model sees", file("input"), "Input");
  const difference = screen("Difference", file("difference"));
  const output = screen("Reconstruction", file("reconstruction"));
  const chart = chartCanvas("The code and its uncertainty");
  const [sizeNote, chartNote] = [note(), note()];
  const readings = [reading(), reading(), reading(), reading()];
  const modes = ["Posterior mean", "Random draws"].map((name, random) =>
    button(name, () => {
      live.input.draw = random;
      live.refresh();
      live.choose("random", Boolean(random));
      showMode();
    }),
  );
  let scene, code, settled;

  seen.panel.append(sizeNote);
  difference.panel.append(note("Orange lost, blue added"));
  output.panel.append(box("row switch", ...modes));
  root.append(
    canvas.panel,
    box("middle", box("pair", seen.panel, difference.panel), panel(span("Latent code"), chart, chartNote)),
    output.panel,
    box("readings", ...readings.map(({ node }) => node)),
  );

  function showMode() {
    modes.forEach((mode, random) => {
      mode.ariaPressed = Boolean(random) === Boolean(live.input.draw);
      mode.disabled = !scene.draws;
    });
  }

  const timer = setInterval(() => {
    if (!root.isConnected) return clearInterval(timer);
    if (!live.input?.draw || document.hidden) return;
    live.input.draw = (live.input.draw % scene.draws) + 1;
    live.refresh();
  }, 150);

  // Latents are in the order of the CSV. The uncertainty is wider than the mark, so both show.
  const paintCode = surface(chart, ({ width, height, em, text, line, bar }) => {
    if (!scene) return;
    const [left, bottom, { latents, reach }] = [2.2 * em, height - 1.4 * em, scene];
    const step = (width - left - 6) / latents;
    const y = (value) => (bottom + 8) / 2 - ((bottom - 8) / 2) * Math.max(-1, Math.min(1, value / reach));
    for (const tick of ticks(-reach, reach, height / (3 * em))) {
      line(
        [
          [left, y(tick)],
          [width, y(tick)],
        ],
        GRID,
      );
      text(tick, left - 5, y(tick), { align: "right" });
    }
    for (const tick of new Set([1, ...ticks(1, latents + 0.5, width / (3.5 * em))]))
      if (tick % 1 === 0) text(tick, left + (tick - 0.5) * step, height - 0.7 * em);
    code.mean?.forEach((mean, i) => {
      const [middle, wide, std] = [left + (i + 0.5) * step, Math.min(0.8 * step, 4 * em), code.std[i]];
      const [top, dot] = [y(mean + 2 * std), Math.max(2, Math.min(0.45 * wide, 0.5 * em))];
      bar(middle - wide / 2, top - Math.sign(std), wide, y(mean - 2 * std) - top + 2 * Math.sign(std), BLUE);
      bar(middle - dot / 2, y(code.z?.[i] ?? mean) - Math.max(dot, 4) / 2, dot, Math.max(dot, 4), INK);
      if (step < 7 * em) return;
      const words = mean.toFixed(2) + (std ? `, σ ${std.toFixed(2)}` : "");
      text(words, middle, y(mean) + (mean > 0 ? 1.3 : -1.3) * em, { colour: INK });
    });
  });

  return {
    show(next, input) {
      [scene, code, settled] = [next, {}, input.strokes];
      canvas.show(scene.pad);
      sizeNote.textContent = `${scene.size} pixels`;
      chartNote.textContent = `${scene.latents} ${scene.draws ? "numbers (white), and ±2σ (blue)" : "exact numbers"}`;
      showMode();
    },
    paint([frame], input) {
      output.paint(frame.image);
      seen.paint(frame.seen);
      difference.paint(frame.difference, scene.palette);
      code = frame;
      paintCode();
      const empty = !input.given && !input.strokes.length;
      const texts = frame.readings ?? [
        ["", empty ? "Nothing to reconstruct yet" : "Cannot read this", empty ? "" : frame.error],
      ];
      // It takes many draws, so Python works it out only when the pen lifts.
      const bound = live.input.strokes === settled ? scene.bound : ["…", "When the pen lifts"];
      readings.forEach(({ show }, i) => show(texts[i]));
      if (frame.readings && scene.draws && bound) readings[3].show(["Negative ELBO", ...bound]);
    },
  };
}
