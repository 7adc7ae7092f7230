// Plays the frames that a run recorded. While the run goes on, it follows the newest.
import { map } from "../../map/map.js";
import { box, note, setText } from "../../web/dom.js";
import { labelled, playButton } from "../../web/input.js";

export function player() {
  const plane = map(() => `${run} latent space at step ${film.steps[index]}`, {
    name: "Latent space during training",
  });
  const about = note();
  let run, film, index, timer;

  function goTo(next) {
    index = next;
    scrubber.set(index, film.steps[index].toLocaleString("en"));
    plane.show({ ...film.map, picture: film.pictures[index] });
  }

  const play = playButton(() => {
    clearInterval(timer);
    if (!play.playing) return;
    if (index === film.steps.length - 1) goTo(0);
    timer = setInterval(
      () => (node.isConnected && index < film?.steps.length - 1 ? goTo(index + 1) : play.pause()),
      150,
    );
  });
  const scrubber = labelled("Step", [0, 1], { step: 1, move: (i) => (play.pause(), goTo(i)), end() {} });
  const node = box("player", box("row", play.node, scrubber.row), plane.panel, about);

  return {
    node,
    show(name, next) {
      const following = name !== run || !film || index === film.steps.length - 1;
      [run, film, node.hidden] = [name, next, !next];
      if (!film) return;
      setText(about, film.note);
      scrubber.input.max = film.steps.length - 1;
      goTo(following ? film.steps.length - 1 : Math.min(index, film.steps.length - 1));
    },
  };
}
