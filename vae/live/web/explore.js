import { box, button, element, note, panel, screen, setText, span } from "./dom.js";
import { slider } from "./input.js";
import { map } from "./map.js";

export default function (root, live) {
  const output = screen("Decoded image", () => `${live.model} decoded image`);
  const end = () => live.finish({ type: "code", model: live.model, ...live.input });
  const plane = map(() => `${live.model} latent map`, { move: (place) => set("map", place), end });
  const toggle = button("Show as images", () => live.choose("grid", !scene.grid));
  const [traits, list, listNote, mapNote] = [box("traits"), box("list"), note(), note()];
  let sliders = new Map(); // by control: a latent's index or a trait's name
  let scene, built;

  const latents = panel(span("Latents, the most informative first"), list, listNote);
  root.append(output.panel, plane.panel, latents, traits, box("legend", toggle, mapNote));

  // Python applies the moves to the code; they are kept until its answer is back.
  function set(control, value) {
    const others = live.input.moves.filter((move) => move.control !== control);
    live.input.moves = [...others, { control, value }];
    live.move();
  }

  function control(id, name, range) {
    const value = element("span", { className: "value" });
    const input = slider(name, range, { move: (number) => set(id, number), end });
    sliders.set(id, { input, value });
    return { input, value };
  }

  function latentRow({ index, range, note: nats }, rank, rows) {
    const name = `Latent ${index + 1}`;
    const { input, value } = control(index, name, range);
    const strip = box("strip");
    strip.hidden = !rows;
    strip.style.backgroundSize = `100% ${100 * rows}%`;
    strip.style.backgroundPositionY = `${(100 * rank) / Math.max(1, rows - 1)}%`;
    return box("latent", box("name", name, note(nats), value), strip, input);
  }

  function build() {
    sliders = new Map();
    const rows = scene.traits.map((name) => {
      const { input, value } = control(name, name, [-3, 3]);
      return box("trait", name, input, value);
    });
    traits.replaceChildren(...rows, note(scene.notes.traits));
    const active = scene.latents.filter((latent) => latent.active);
    const idle = scene.latents.filter((latent) => !latent.active);
    list.replaceChildren(...active.map((latent, rank) => latentRow(latent, rank, active.length)));
    if (!idle.length) return;
    const why =
      "The encoder gives these nearly the same value for every picture, so the decoder has learned to ignore them.";
    const summary = element("summary", {}, `${idle.length} inactive`);
    list.append(element("details", {}, summary, note(why), ...idle.map((latent) => latentRow(latent))));
  }

  return {
    show(next) {
      scene = next;
      plane.show(scene);
      listNote.textContent = scene.notes.latents;
      mapNote.textContent = `${scene.notes.map} ${scene.map?.circle ?? ""}`;
      toggle.hidden = !scene.map;
      toggle.ariaPressed = Boolean(scene.grid);
      const layout = JSON.stringify([scene.latents, scene.traits, scene.strips]);
      if (layout === built) return; // rebuilding would take the keyboard's focus away
      built = layout;
      build();
      list.style.setProperty("--strips", scene.strips ? `url(${scene.strips})` : "none");
      list.style.setProperty("--strip-ratio", scene.stripRatio);
    },
    paint([frame], sent) {
      if (frame.error) return;
      output.paint(frame.image);
      live.input.z = frame.z;
      live.input.moves = live.input.moves.filter((move) => !sent.moves.includes(move));
      const ahead = new Set(live.input.moves.map((move) => move.control));
      if (frame.place && !ahead.has("map")) plane.mark(frame.place);
      for (const [id, { input, value }] of sliders) {
        const number = frame.z[id] ?? frame.traits[scene.traits.indexOf(id)];
        const text = number.toFixed(2);
        // A thumb stops at its end, so the number says when the code has gone further.
        const beyond =
          number > +input.max + 0.01 ? " ▸ off scale" : number < input.min - 0.01 ? " ◂ off scale" : "";
        setText(value, text + beyond);
        if (!ahead.has(id) && input.valueAsNumber !== Number(text)) input.value = text;
      }
    },
  };
}
