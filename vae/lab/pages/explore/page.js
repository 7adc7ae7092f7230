import { map } from "../../map/map.js";
import { box, element, note, panel, screen, setText, span } from "../../web/dom.js";
import { slider } from "../../web/input.js";

const INACTIVE =
  "The encoder gives these nearly the same value for every picture, so the decoder has learned to ignore them.";

export default function (root, live) {
  const output = screen("Decoded image", () => `${live.input.model} decoded image`);
  const end = () => live.send("code", { z: live.input.z, moves: live.input.moves, plane: live.input.plane });
  const plane = map(() => `${live.input.model} latent map`, { move: (place) => set("map", place), end });
  const [traits, list, listNote, mapNote] = [box("traits"), box("list"), note(), note()];
  let sliders = new Map(); // by control: a latent's index or a trait's name
  let scene, built;

  const starts = live.row("drawing", "example", "random");
  starts.prepend(span("Start from"));
  live.header.append(live.row("model", "class"));
  output.panel.classList.add("result");
  root.append(
    output.panel,
    plane.panel,
    traits,
    box("about-map", live.row("plane", "grid"), mapNote),
    box("latents", panel(span("Latents, the most informative first"), list, listNote)),
    box("row tools", starts, live.row("reset", "undo", "redo", "table", "link")),
  );

  // Python applies the moves to the code; they are kept until its answer is back.
  function set(control, value) {
    live.input.moves = [...live.input.moves.filter(([other]) => other !== control), [control, value]];
    live.move();
  }

  function control(id, name, range) {
    const value = element("span", { className: "value" });
    const input = slider(name, range, { move: (number) => set(id, number), end });
    sliders.set(id, { input, value });
    return { input, value };
  }

  function latentRow({ index, range, strip, note: nats }) {
    const name = `Latent ${index + 1}`;
    const { input, value } = control(index, name, range);
    const previews = strip ? element("img", { className: "strip", src: strip, alt: "" }) : "";
    return box("latent", box("name", name, note(nats), value), previews, input);
  }

  function build() {
    sliders = new Map();
    const rows = scene.traits.map((name) => {
      const { input, value } = control(name, name, [-3, 3]);
      return box("trait", name, input, value);
    });
    traits.replaceChildren(...rows, note(scene.notes.traits));
    const idle = scene.latents.filter(({ strip }) => !strip);
    list.replaceChildren(...scene.latents.filter(({ strip }) => strip).map(latentRow));
    const summary = element("summary", {}, `${idle.length} inactive`);
    if (idle.length) list.append(element("details", {}, summary, note(INACTIVE), ...idle.map(latentRow)));
  }

  return {
    show(next) {
      scene = next;
      plane.show(scene.map);
      [listNote.textContent, mapNote.textContent] = [scene.notes.latents, scene.notes.map];
      // Rebuilding would take the keyboard's focus away.
      if (built !== (built = JSON.stringify([scene.latents, scene.traits, scene.notes.traits]))) build();
    },
    paint([frame], sent) {
      if (frame.error) return;
      output.paint(frame.image);
      live.input.z = frame.z;
      live.input.moves = live.input.moves.filter((move) => !sent.moves.includes(move));
      const ahead = new Set(live.input.moves.map(([control]) => control));
      if (scene.map && !ahead.has("map")) plane.mark(frame.place);
      for (const [id, { input, value }] of sliders) {
        const number = frame.z[id] ?? frame.traits[scene.traits.indexOf(id)];
        const text = number.toFixed(2);
        // A thumb stops at its end, so the number says when the code has gone further.
        const beyond =
          number > +input.max + 0.01 ? " ▸ off scale" : number < input.min - 0.01 ? " ◂ off scale" : "";
        setText(value, text + beyond);
        if (!ahead.has(id) && Math.abs(input.valueAsNumber - number) > 0.005) input.value = number;
      }
    },
  };
}
