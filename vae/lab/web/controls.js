// The controls that ../panel.py declares. They hold no value of their own: each shows the one that
// Python sent, or the one that the hand is giving it.
import { box, button, element, note, span } from "./dom.js";
import { labelled } from "./input.js";
import { upload } from "./upload.js";

const named = (label, field) => element("label", { className: "field" }, span(label), field);

// Each kind builds a control from its declaration, and returns its node and how to show a value.
const KINDS = {
  button({ label, primary }, name, live) {
    const node = button(label, () => live.send(name));
    node.classList.toggle("primary", Boolean(primary));
    return [node];
  },

  menu({ label, options, groups }, name, live) {
    const titles = new Map(options);
    const option = (value) => new Option(titles.get(value), value);
    const menu = element("select", { ariaLabel: label, onchange: () => live.send(name, menu.value) });
    for (const [title, values] of Object.entries(groups ?? { "": [...titles.keys()] }))
      if (!title) menu.append(...values.map(option));
      else if (values.length) menu.append(element("optgroup", { label: title }, ...values.map(option)));
    return [named(label, menu), (value) => (menu.value = value)];
  },

  buttons({ label, options }, name, live) {
    const all = options.map(([value, title]) => button(title, () => live.send(name, value)));
    const node = element("div", { className: "buttons", role: "group", ariaLabel: label }, ...all);
    return [node, (value) => all.forEach((one, i) => (one.ariaPressed = String(options[i][0] === value)))];
  },

  switch({ label }, name, live) {
    const input = element("input", { type: "checkbox", onchange: () => live.send(name, input.checked) });
    return [element("label", { className: "switch" }, input, label), (value) => (input.checked = value)];
  },

  text({ label, longest, placeholder = "" }, name, live) {
    const input = element("input", { type: "text", maxLength: longest, placeholder, autocomplete: "off" });
    Object.assign(input, { oninput: () => live.edit(name, input.value), onchange: live.commit });
    return [named(label, input), (value) => input.value === value || (input.value = value)];
  },

  slider({ label, range, log, step }, name, live) {
    const [to, from] = log ? [Math.log10, (place) => +(10 ** place).toPrecision(3)] : [Number, Number];
    const move = (place) => live.edit(name, Math.min(range[1], Math.max(range[0], from(place))));
    const { row, set } = labelled(label, range.map(to), { move, end: live.commit, step });
    const digits = step === 1 ? 0 : 2;
    return [row, (value) => set(to(value), log ? value.toPrecision(2) : value.toFixed(digits))];
  },

  steps({ label, options }, name, live) {
    const move = (index) => live.edit(name, options[index][0]);
    const { row, set } = labelled(label, [0, options.length - 1], { move, end: live.commit, step: 1 });
    const index = (value) => options.findIndex(([other]) => other === value);
    return [row, (value) => set(index(value), options[index(value)][1])];
  },

  // A whole number from a wide range: a slider for its first hundreds, and a field for any.
  counter({ label, range: [min, max] }, name, live) {
    const move = (value) => live.edit(name, value);
    const { row, input } = labelled(label, [min, 200], { move, end: live.commit, step: 1 });
    const field = element("input", { type: "number", min, max, required: true, ariaLabel: label });
    field.oninput = () => field.validity.valid && move(field.valueAsNumber);
    field.onchange = () => (show(live.input[name]), live.commit()); // what was typed may be no seed
    function show(value) {
      Object.assign(input, { max: Math.max(200, value), value });
      if (field.valueAsNumber !== value) field.value = value;
    }
    row.lastChild.replaceWith(field);
    return [row, show];
  },

  link({ label, note: about }) {
    const address = element("input", {
      readOnly: true,
      ariaLabel: "Address",
      onfocus: () => address.select(),
    });
    const copy = button("Copy", () => (address.select(), document.execCommand("copy"))); // works over HTTP too
    const dialog = element(
      "dialog",
      {},
      note(about),
      box(
        "row",
        address,
        copy,
        button("Close", () => dialog.close()),
      ),
    );
    const show = (query) => (address.value = `${location.origin}${location.pathname}?${query}`);
    return [
      box(
        "contents",
        button(label, () => dialog.showModal()),
        dialog,
      ),
      show,
    ];
  },

  upload,
};

export class Controls {
  places = new Map();

  constructor(live) {
    this.live = live;
  }

  // Where a control goes. It stays empty while the page declares none of that name.
  place(name) {
    const node = box("contents");
    node.dataset.control = name;
    this.places.set(name, { node });
    return node;
  }

  has = (name) => this.places.has(name);
  showValue = (name, value) => this.places.get(name)?.show?.(value);

  show(declared, pending) {
    for (const [name, place] of this.places) {
      const { value, enabled = true, ...looks } = declared[name] ?? {};
      // Rebuilding would take the keyboard's focus away, so only a new look does that.
      if (place.looks !== (place.looks = JSON.stringify(looks))) {
        const [node, show] = KINDS[looks.kind]?.(looks, name, this.live) ?? [];
        place.node.replaceChildren(node ?? "");
        place.show = show;
      }
      for (const part of place.node.querySelectorAll("button, select")) part.disabled = !enabled;
      place.show?.(name in pending ? pending[name] : value);
    }
  }
}
