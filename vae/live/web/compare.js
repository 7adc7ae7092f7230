import { box, element, note, saver, screen, setText } from "./dom.js";
import { pad } from "./pad.js";

export default function (root, live) {
  const [canvas, cards] = [pad(live), box("cards")];
  let outputs = [];
  let built;

  function card({ name, about, samples, source }) {
    const output = screen(`Output of ${name}`, () => `${name} reconstruction`, name);
    const sheet = element("img", { src: samples, alt: `${source}, by ${name}`, className: "film" });
    const problem = element("p", { className: "problem" });
    const title = box(
      "title",
      note(source),
      saver(sheet, () => `${name} samples`),
    );
    output.panel.append(box("over", output.canvas, problem), note(about), title, sheet);
    return { ...output, problem };
  }

  root.append(canvas.panel, cards);

  return {
    show(scene) {
      canvas.show(scene.pad);
      if (JSON.stringify(scene.models) === built) return;
      built = JSON.stringify(scene.models);
      outputs = scene.models.map(card);
      cards.replaceChildren(...outputs.map((output) => output.panel));
    },
    paint(frames, { given }) {
      outputs.forEach((output, i) => {
        output.paint(frames[i]?.image);
        setText(output.problem, (given && frames[i]?.error) || "");
      });
    },
  };
}
