import { box, button, element, note, screen } from "./dom.js";
import { slider } from "./input.js";

const PERIOD = 4000; // milliseconds, there and back

export default function (root, live) {
  const named = (name, at = () => "") => screen(name, () => `${live.model} ${name} ${at()}`);
  const position = () => `at ${Math.round(100 * live.input.t)} percent`;
  const [from, to] = [named("Start"), named("End")];
  const [blend, fade] = [named("Through latent space", position), named("Pixel cross-fade", position)];
  const captions = [note(), note()];
  const film = element("img", { className: "film", alt: "Filmstrip of both ways" });
  const end = () => live.choose("t", live.input.t);
  const scrubber = slider("Position", [0, 1], { move: scrub, end });
  let playing = false;

  function scrub(t) {
    setPlaying(false);
    live.input.t = t;
    live.move();
  }

  function setPlaying(value) {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
  }

  const play = button("Play", () => {
    setPlaying(!playing);
    if (!playing) return end();
    const began = performance.now() - (Math.acos(1 - 2 * live.input.t) / (2 * Math.PI)) * PERIOD;
    requestAnimationFrame(function step(now) {
      if (!playing || !root.isConnected) return;
      scrubber.value = live.input.t = (1 - Math.cos((2 * Math.PI * (now - began)) / PERIOD)) / 2;
      if (!live.refresh()) return play.click();
      requestAnimationFrame(step);
    });
  });

  [from, to].forEach((side, i) => side.panel.append(captions[i]));
  root.append(
    box("stage", from.panel, blend.panel, fade.panel, to.panel),
    box("row", play, scrubber),
    film,
    note("Top: through latent space. Bottom: the pixel cross-fade."),
  );

  return {
    show(scene, input) {
      film.src = scene.film;
      scrubber.value = input.t;
      [from, to].forEach((side, i) => side.paint(live.views[0].images[i]));
      captions.forEach((caption, i) => (caption.textContent = scene.ends[i]));
    },
    paint([frame]) {
      blend.paint(frame.image);
      fade.paint(frame.fade);
    },
  };
}
