import { pad } from "../../pad/pad.js";
import { note, panel, screen, setText, span, thumbnails } from "../../web/dom.js";
import { drag } from "../../web/input.js";
import { lesson, tag } from "../shell.js";

export default lesson((live) => {
  const canvas = pad(live);
  const seen = screen("Damaged drawing", () => "damaged drawing", "Rub out here");
  const guesses = thumbnails("Restoration", 6);
  const ordinary = thumbnails("An ordinary VAE's restoration", 3);
  const read = note();

  // Places are rounded, and kept once, so that rubbing for long costs no more.
  function rub(places) {
    const rounded = places.map((place) => place.map((value) => Math.round(20 * value) / 20));
    const once = new Map([...live.input.rubbed, ...rounded].map((place) => [String(place), place]));
    live.edit("rubbed", [...once.values()]);
  }

  seen.canvas.classList.add("rubber");
  drag(seen.canvas, { move: rub, end: live.commit });

  return {
    side: [tag(canvas.panel, "drawing"), tag(seen.panel, "damaged")],
    main: [
      tag(panel(span("A denoising VAE's guesses"), guesses.node, read), "guesses"),
      panel(span("An ordinary VAE's"), ordinary.node),
    ],
    controls: [live.control("noise"), live.row("band", "whole")],
    show: (scene) => canvas.show(scene.pad),
    paint([repaired, plain]) {
      seen.paint(repaired.seen);
      guesses.paint(repaired.images);
      setText(read, repaired.read ? `The digit reader sees ${repaired.read.join(", ")}.` : "\u00a0");
      ordinary.paint(plain.images);
    },
  };
});
