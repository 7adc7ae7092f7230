import { box, element, note, panel, screen, slider } from "./dom.js";
import { map } from "./map.js";

export default function (root, live) {
  const output = screen("Decoded image");
  const plane = map(live, (place) => set("map", place));
  const [traits, list, listTitle] = [box("traits"), box("list"), element("span")];
  let sliders = new Map(); // by control: a latent's index or a trait's name
  let scene, built;

  output.panel.append(traits);
  root.append(output.panel, plane.panel, panel(listTitle, list));

  // Python applies the moves to the code; they are kept until its answer is back.
  function set(control, value) {
    const others = live.input.moves.filter((move) => move.control !== control);
    live.input.moves = [...others, { control, value }];
  }

  function control(id, name, range) {
    const value = element("output");
    const input = slider(name, range, live, (number) => set(id, number));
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
    const rows = scene.traits.map((name) => box("trait", name, control(name, name, [-3, 3]).input));
    traits.replaceChildren(...rows, note(scene.notes.traits));
    const active = scene.latents.filter((latent) => latent.active);
    const idle = scene.latents.filter((latent) => !latent.active);
    list.replaceChildren(...active.map((latent, rank) => latentRow(latent, rank, active.length)));
    if (!idle.length) return;
    const why = "The encoder gives these nearly the same value for every picture, so the decoder has learned to ignore them.";
    const summary = element("summary", {}, `${idle.length} inactive`);
    list.append(element("details", {}, summary, note(why), ...idle.map((latent) => latentRow(latent))));
  }

  return {
    show(next) {
      scene = next;
      plane.show(scene);
      listTitle.textContent = scene.notes.latents;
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
        if (value.textContent !== text) value.textContent = text;
        if (!ahead.has(id) && input.valueAsNumber !== Number(text)) input.value = text;
      }
    },
  };
}
