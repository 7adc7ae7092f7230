import { pad } from "../../pad/pad.js";
import { box, element, note, panel, reading, screen, setText, span } from "../../web/dom.js";
import { BLUE, chartCanvas, GRID, INK, surface, ticks } from "../../web/plot.js";

const arrow = (name, does) => box("arrow", element("strong", {}, name), box("shaft"), note(does));

function inWords({ classes, things, sure, strange }, { likeliest, probability, unusual }) {
  const [first, second] = likeliest.map((index) => classes[index]);
  if (unusual >= strange) return `Unlike the ${things} that it knows`;
  if (!classes.length) return `Like the ${things} that it knows`;
  return probability < sure ? `Not sure: ${first}, or maybe ${second}` : `Looks like ${first}`;
}

export default function (root, live) {
  const file = (what) => () => `${live.input.model} ${what}`;
  const canvas = pad(live, []);
  const seen = screen("What the model sees", file("input"));
  const difference = screen("Difference", file("difference"));
  const output = screen("Reconstruction", file("reconstruction"));
  const chart = chartCanvas("The code and its uncertainty");
  const [sizeNote, chartNote, rarity, explanations] = [note(), note(), note(), box("explanations")];
  const likeness = element("strong", { className: "likeness" });
  const terms = [reading(), reading(), reading()];
  let scene, code, settled;

  seen.panel.append(sizeNote);
  difference.panel.append(note("Orange was lost, and blue added."));
  const tools = live.row("undo", "redo", "clear", "example", "upload", "turn", "clean");
  tools.append(likeness);
  live.header.append(live.row("model", "class"));
  root.append(
    box(
      "flow",
      canvas.panel,
      arrow("Encoder", "squeezes"),
      panel(span("Code"), chart, chartNote),
      arrow("Decoder", "paints"),
      output.panel,
    ),
    tools,
    box("terms", ...terms.map(({ node }) => node)),
    element(
      "details",
      {},
      element("summary", {}, "Look closer: what the model sees, and how these figures are made"),
      live.row("random", "code", "pixels"),
      box("closer", seen.panel, difference.panel, box("", rarity, explanations)),
    ),
  );

  const timer = setInterval(() => {
    if (!root.isConnected) return clearInterval(timer);
    if (!live.input.draw || document.hidden) return;
    live.input.draw = (live.input.draw % scene.draws) + 1;
    live.refresh();
  }, 150);

  // Latents are in the order of the CSV. The uncertainty is wider than the mark, so both show.
  const paintCode = surface(chart, ({ width, height, em, text, line, bar }) => {
    if (!scene) return;
    const [left, bottom, { latents, reach }] = [2.2 * em, height - 1.4 * em, scene];
    const step = (width - left - 6) / latents;
    const y = (value) => (bottom + 8) / 2 - ((bottom - 8) / 2) * Math.max(-1, Math.min(1, value / reach));
    for (const tick of ticks(-reach, reach, Math.max(3, height / (3 * em)))) {
      line(
        [left, width].map((x) => [x, y(tick)]),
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
    show(next) {
      [scene, code, settled] = [next, {}, live.input.strokes];
      canvas.show(scene.pad);
      sizeNote.textContent = `${scene.shape[2]}×${scene.shape[1]} pixels`;
      chartNote.textContent = `${scene.latents} numbers${scene.draws ? "; blue is how unsure each is" : ""}`;
      const paragraph = ([name, text]) => element("p", {}, element("b", {}, `${name}. `), text);
      explanations.replaceChildren(...scene.explanations.map(paragraph));
    },
    paint([frame], input) {
      output.paint(frame.image);
      seen.paint(frame.seen);
      difference.paint(frame.difference, scene.palette);
      code = frame;
      paintCode();
      const empty = !input.given && !input.strokes.length;
      setText(likeness, frame.image ? inWords(scene.likeness, frame) : empty ? "" : frame.error);
      setText(
        rarity,
        frame.image ? `More unusual than ${frame.unusual}% of real ${scene.likeness.things}.` : "",
      );
      // They take many draws, so Python works them out only when the pen lifts.
      terms.forEach(({ node, show }, i) => {
        node.hidden = !scene.terms[i];
        show(live.input.strokes === settled ? scene.terms[i] : scene.terms[i]?.with(1, "…"));
      });
    },
  };
}
