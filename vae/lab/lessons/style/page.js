import { pad } from "../../pad/pad.js";
import { box, panel, screen, span, thumbnails } from "../../web/dom.js";
import { lesson, tag } from "../shell.js";

export default lesson((live) => {
  const canvas = pad(live);
  const digits = thumbnails("Your style as", 10, 0);
  const written = screen("The number in your hand", () => `${live.input.text} in my hand`);
  written.canvas.classList.add("line");

  return {
    side: [tag(canvas.panel, "drawing", "style")],
    main: [
      tag(panel(span("The same code, with each label"), digits.node), "image", "label"),
      tag(written.panel, "image"),
    ],
    controls: [tag(box("", live.control("text")), "label")],
    show: (scene) => canvas.show(scene.pad),
    paint([frame]) {
      digits.paint(frame.images);
      written.paint(frame.written);
    },
  };
});
