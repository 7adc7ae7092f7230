import { box, button, note, panel, screen, setText, span, thumbnails } from "../dom.js";
import { drag, labelled } from "../input.js";
import { pad } from "../pad.js";
import { tag } from "./shell.js";

const BAND = Array.from({ length: 21 }, (_, i) => [i / 20, 0.5]).flat();
const MOST = 1200; // numbers: a coarse grid over the whole picture

export default function (stage, live) {
  const canvas = pad(live);
  const seen = screen("Damaged drawing", () => "damaged drawing", "Rub out here");
  const [guesses, ordinary] = [
    thumbnails("Restoration", 6),
    screen("An ordinary VAE", () => "ordinary VAE on the damage"),
  ];
  const read = note();
  const keep = () => live.chooseAll({ rubbed: live.input.rubbed, noise: live.input.noise });

  function set(name, value) {
    live.input[name] = value;
    live.move();
  }

  // Places are rounded, and kept once, so that rubbing for long costs no more.
  function rub(places) {
    const rubbed = [...live.input.rubbed];
    for (const [x, y] of places.map((place) => place.map((value) => Math.round(20 * value) / 20)))
      if (!rubbed.some((value, i) => i % 2 === 0 && value === x && rubbed[i + 1] === y)) rubbed.push(x, y);
    set("rubbed", rubbed.slice(0, MOST));
  }

  seen.canvas.classList.add("rubber");
  drag(seen.canvas, { move: rub, end: keep });
  const noise = labelled("Noise", [0, 0.6], (level) => level.toFixed(2), {
    step: 0.01,
    move: (level) => set("noise", level),
    end: keep,
  });
  const preset = (name, rubbed) => button(name, () => (set("rubbed", rubbed), keep()));

  stage.append(
    tag(canvas.panel, "drawing"),
    tag(seen.panel, "damaged"),
    tag(panel(span("Six restorations"), guesses.node, read), "guesses"),
    box(
      "figures",
      box("controls", noise.row, box("row", preset("Rub out a band", BAND), preset("Undo the rubbing", []))),
      ordinary.panel,
    ),
  );

  return {
    show(scene, input) {
      canvas.show(scene.pad);
      noise.set(input.noise);
    },
    paint([repaired, plain]) {
      seen.paint(repaired.seen);
      guesses.paint(repaired.images);
      setText(read, repaired.read ? `The digit reader sees ${repaired.read.join(", ")}.` : "\u00a0");
      ordinary.paint(plain.images?.[0]);
    },
  };
}
