import { pad } from "../../pad/pad.js";
import { box, note, panel, screen, span, thumbnails } from "../../web/dom.js";
import { lesson } from "../shell.js";

export default lesson((live) => {
  const canvas = pad(live);
  const models = ["Plain autoencoder", "VAE"].map((name) => {
    const [output, tries] = [screen(`Reconstruction by the ${name}`), thumbnails(`${name}, try`, 6)];
    const halves = [
      box("panel", output.canvas, note("From your code")),
      box("panel", tries.node, note("Mixed with random numbers")),
    ];
    return { output, tries, node: panel(span(name), box("halves", ...halves)) };
  });

  return {
    side: [canvas.panel],
    main: models.map(({ node }) => node),
    controls: [live.control("random")],
    show: (scene) => canvas.show(scene.pad),
    paint(frames) {
      models.forEach(({ output, tries }, i) => (output.paint(frames[i].image), tries.paint(frames[i].tries)));
    },
  };
});
