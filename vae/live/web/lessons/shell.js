// The frame of a lesson: its words and formula, beside a stage that the lesson fills.
//
// A lesson is a function (stage, live, lit) like a page's. Pointing at a term of the formula
// outlines every element tagged with that part, and calls the lesson's relight() so that its
// canvases, which ask lit(part), can repaint.

import { box, element, note } from "../dom.js";

export function tag(node, ...parts) {
  node.dataset.parts = parts.join(" ");
  return node;
}

export const signed = (pair, digits = 2) => `(${pair.map((value) => value.toFixed(digits)).join(", ")})`;

export const lesson = (build) => (root, live) => {
  const [stage, formula, idea, attempt, models] = [
    box("scene"),
    box("formula"),
    element("p"),
    element("p", { className: "attempt" }),
    note(),
  ];
  const meaning = element("p", { className: "note meaning", ariaLive: "polite" });
  let words, part;
  const page = build(stage, live, (name) => name === part);
  root.append(stage, box("symbols", formula, meaning), box("words", idea, attempt, models));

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

  return {
    paint: page.paint,
    show(scene, input) {
      const first = !words;
      words = scene.words;
      page.show(scene, input);
      if (!first) return;
      formula.append(...words.formula.map((line) => element("div", {}, ...line.map(term))));
      [idea.textContent, models.textContent] = [words.idea, `Model: ${words.models}`];
      attempt.append(element("b", {}, "Try it. "), words.attempt);
      light();
    },
  };
};
