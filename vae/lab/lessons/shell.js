// The frame of a lesson: its words and formula, beside a stage that the lesson fills.
//
// A lesson is a function (live, lit) that returns what a page does, and also its elements: the
// small ones at the `side`, the `main` ones, and its `controls`. Pointing at a term of the formula
// outlines every element tagged with that part, and calls the lesson's relight() so that its
// canvases, which ask lit(part), can repaint.
import { box, element, note } from "../web/dom.js";

export function tag(node, ...parts) {
  node.dataset.parts = parts.join(" ");
  return node;
}

export const lesson = (build) => (root, live) => {
  const { words } = live.data.scene;
  const meaning = element("p", { className: "note meaning", ariaLive: "polite" });
  let part;
  const page = build(live, (name) => name === part);

  function light(next) {
    part = next;
    meaning.textContent = words.meanings[part] ?? "Point at a term to find it in the picture.";
    for (const node of root.querySelectorAll("[data-parts]"))
      node.classList.toggle("lit", node.dataset.parts.split(" ").includes(part));
    page.relight?.();
  }

  function term([text, name]) {
    if (!name) return text;
    const node = tag(element("button", { type: "button" }, text), name);
    node.onpointerenter = node.onfocus = node.onclick = () => light(name);
    node.onblur = () => light();
    node.onpointerleave = () => light(root.querySelector(".formula :focus")?.dataset.parts);
    return node;
  }

  const formula = box("formula", ...words.formula.map((line) => element("div", {}, ...line.map(term))));
  live.header.append(live.control("lesson"));
  root.append(
    box("side", ...page.side),
    box("main", ...page.main),
    box(
      "words",
      element("p", { className: "attempt" }, element("b", {}, "Try it. "), words.attempt),
      box("controls", ...page.controls),
      words.formula.length ? box("symbols", formula, meaning) : "",
      box(
        "idea",
        ...words.idea.split("\n").map((text) => element("p", {}, text)),
        note(`Model: ${words.models}`),
      ),
      live.row("next"),
    ),
  );
  light();
  // On a phone, the row of lessons scrolls.
  requestAnimationFrame(() => {
    const open = live.header.querySelector("[aria-pressed=true]");
    open?.parentElement.scrollTo(open.offsetLeft - 40, 0);
  });
  return page;
};
