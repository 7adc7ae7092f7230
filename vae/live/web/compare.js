import { box, element, note, saver, screen } from "./dom.js";
import { pad } from "./pad.js";

export default function (root, live) {
  const canvas = pad(live);
  const lesson = element("p");
  let outputs = [];
  let built;

  canvas.panel.append(lesson);

  function samples(title, src) {
    const sheet = element("img", { src, alt: title, className: "film" });
    return box("samples", element("header", {}, note(title), saver(sheet, "samples")), sheet);
  }

  function card({ name, about, fitted, normal }) {
    const output = screen(`Output of ${name}`, name);
    output.panel.append(note(about), samples("Fitted samples", fitted), samples("N(0, I) samples", normal));
    return output;
  }

  const cards = box("cards");
  root.append(canvas.panel, cards);

  return {
    show(scene) {
      canvas.show(scene.picture);
      lesson.textContent = scene.lesson;
      if (JSON.stringify(scene.models) === built) return;
      built = JSON.stringify(scene.models);
      outputs = scene.models.map(card);
      cards.replaceChildren(...outputs.map((output) => output.panel));
    },
    paint: (frames) => outputs.forEach((output, i) => output.paint(frames[i]?.image)),
  };
}
