import { pad } from "../../pad/pad.js";
import { box, element, note, saver, screen, setText, table } from "../../web/dom.js";

const KEY = "Lower losses are better. A latent is active if the model really uses it.";
const UNLIKE = "These were measured in different ways. Compare only within a table.";

export default function (root, live) {
  const [canvas, cards, figures] = [pad(live), box("cards"), box("figures")];
  let outputs = [];
  let built;

  function card({ name, title, samples, source }) {
    const output = screen(`Output of ${name}`, () => `${name} reconstruction`, title);
    const sheet = element("img", { src: samples, alt: `Samples by ${name}`, className: "film" });
    const problem = element("p", { className: "problem" });
    const caption = box(
      "title",
      note(source),
      saver(sheet, () => `${name} samples`),
    );
    output.panel.append(box("over", output.canvas, problem), caption, sheet);
    return { ...output, problem };
  }

  live.header.append(live.control("ready"));
  canvas.panel.append(live.row("example", "upload", "turn", "clean"));
  root.append(canvas.panel, cards, live.row("model-1", "model-2", "model-3", "model-4", "class"), figures);

  return {
    show(scene) {
      canvas.show(scene.pad);
      if (built === (built = JSON.stringify([scene.cards, scene.tables]))) return;
      outputs = scene.cards.map(card);
      cards.replaceChildren(...outputs.map((output) => output.panel));
      const tables = scene.tables.map(({ caption, rows }) => table(rows, caption));
      figures.replaceChildren(
        tables.length > 1 ? element("p", {}, UNLIKE) : "",
        ...tables,
        note(tables.length ? KEY : ""),
      );
    },
    paint(frames, { given }) {
      outputs.forEach((output, i) => {
        output.paint(frames[i]?.image);
        setText(output.problem, (given && frames[i]?.error) || "");
      });
    },
  };
}
