import { box, button, element, note, screen, slider } from "./dom.js";

const PERIOD = 4000; // milliseconds, there and back

export default function (root, live) {
  const [from, to] = [screen("Start"), screen("End")];
  const [blend, fade] = [screen("Through latent space"), screen("Pixel cross-fade")];
  const film = element("img", { className: "film", alt: "Filmstrip of both ways" });
  const scrubber = slider("Position", [0, 1], live, (t) => (live.input.t = t));
  let playing = false;

  function setPlaying(value) {
    playing = value;
    play.textContent = playing ? "Pause" : "Play";
  }

  const play = button("Play", () => {
    setPlaying(!playing);
    if (!playing) return live.finish();
    const began = performance.now() - (Math.acos(1 - 2 * live.input.t) / (2 * Math.PI)) * PERIOD;
    requestAnimationFrame(function step(now) {
      if (!playing || !root.isConnected) return;
      scrubber.value = live.input.t = (1 - Math.cos((2 * Math.PI * (now - began)) / PERIOD)) / 2;
      live.refresh();
      requestAnimationFrame(step);
    });
  });
  scrubber.addEventListener("input", () => setPlaying(false));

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
      [from, to].forEach((end, i) => end.paint(live.views[0].images[i]));
    },
    paint([frame]) {
      blend.paint(frame.image);
      fade.paint(frame.fade);
    },
  };
}
