import { box, element, panel, screen, span, thumbnails } from "../dom.js";
import { pad } from "../pad.js";
import { tag } from "./shell.js";

export default function (stage, live) {
  const canvas = pad(live);
  const digits = thumbnails("Your style as", 10, 0);
  const written = screen("The number in your hand", () => `${live.input.text} in my hand`);
  const field = element("input", { type: "text", inputMode: "numeric", autocomplete: "off" });
  field.oninput = () => {
    live.input.text = field.value = field.value.replace(/[^0-9 ]/g, "");
    live.refresh();
    live.choose("text", live.input.text);
  };
  written.canvas.classList.add("line");
  stage.append(
    tag(canvas.panel, "drawing", "style"),
    tag(panel(span("The same code, with each label"), digits.node), "image", "label"),
    box(
      "figures",
      tag(element("label", { className: "panel" }, box("title", "Type a number"), field), "label"),
      tag(written.panel, "image"),
    ),
  );

  return {
    show(scene, input) {
      canvas.show(scene.pad);
      field.maxLength = scene.longest;
      if (field.value !== input.text) field.value = input.text;
    },
    paint([frame]) {
      digits.paint(frame.images);
      written.paint(frame.written);
    },
  };
}
