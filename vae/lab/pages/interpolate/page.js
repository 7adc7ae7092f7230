import { box, element, note, screen } from "../../web/dom.js";
import { playButton } from "../../web/input.js";

const PERIOD = 4000; // milliseconds, there and back

export default function (root, live) {
  const named = (name, at = () => "") => screen(name, () => `${live.input.model} ${name} ${at()}`);
  const position = () => `at ${Math.round(100 * live.input.t)} percent`;
  const [from, to] = [named("Start"), named("End")];
  const [blend, fade] = [named("Through latent space", position), named("Pixel cross-fade", position)];
  const [captions, remark] = [[note(), note()], note()];
  const film = element("img", { className: "film", alt: "Filmstrip of both ways" });
  const scrubber = live.control("t");

  const play = playButton(() => {
    if (!play.playing) return live.commit();
    const began = performance.now() - (Math.acos(1 - 2 * live.input.t) / (2 * Math.PI)) * PERIOD;
    requestAnimationFrame(function step(now) {
      if (!play.playing || !root.isConnected) return;
      const t = (1 - Math.cos((2 * Math.PI * (now - began)) / PERIOD)) / 2;
      if (live.edit("t", +t.toFixed(4))) requestAnimationFrame(step);
      else play.pause();
    });
  });
  scrubber.onpointerdown = scrubber.onkeydown = play.pause;

  from.panel.append(captions[0], live.control("from"), live.control("another-from"));
  to.panel.append(captions[1], live.control("to"), live.control("another-to"));
  live.header.append(live.row("model", "class"));
  root.append(
    box("way", from.panel, blend.panel, fade.panel, to.panel),
    box("row scrub", play.node, scrubber, live.control("path")),
    film,
    box("row tools", live.row("undo", "redo", "gif", "film", "link"), remark),
  );

  return {
    show(scene) {
      film.src = scene.film;
      from.paint(live.data.views[0].first);
      to.paint(live.data.views[0].last);
      captions.forEach((caption, i) => (caption.textContent = scene.ends[i]));
      remark.textContent = `The strip shows both: codes above, pixels below. ${scene.note}`;
    },
    paint([frame]) {
      blend.paint(frame.image);
      fade.paint(frame.fade);
    },
  };
}
