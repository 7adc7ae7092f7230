// Plays the frames that a run recorded. While the run goes on, it follows the newest.

import { box, button } from "./dom.js";
import { labelled } from "./input.js";
import { map } from "./map.js";

export default function (root) {
  const plane = map(() => `${scene.run} latent space at step ${scene.steps[index]}`, {
    name: "Latent space during training",
  });
  let scene, index, timer;

  function goTo(next) {
    index = next;
    scrubber.set(index);
    const [title, axis] = scene.flat
      ? ["Latent space (a projection)", "Direction"]
      : ["Latent plane", "Latent"];
    plane.show({
      map: {
        title,
        axes: [`${axis} 1`, `${axis} 2`],
        classes: [],
        bounds: scene.bounds,
        dots: scene.dots[index],
      },
    });
  }

  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }

  const play = button("Play", () => {
    if (timer) return pause();
    if (index === scene.steps.length - 1) goTo(0);
    play.textContent = "Pause";
    timer = setInterval(
      () => (root.isConnected && index < scene.steps.length - 1 ? goTo(index + 1) : pause()),
      150,
    );
  });
  const scrubber = labelled("Step", [0, 1], (i) => scene.steps[i].toLocaleString("en"), {
    step: 1,
    move: (i) => (pause(), goTo(i)),
    end() {},
  });
  root.append(plane.panel, box("row", play, scrubber.row));

  return {
    show(next) {
      const following = next.run !== scene?.run || index === scene.steps.length - 1;
      scene = next;
      scrubber.input.max = scene.steps.length - 1;
      goTo(following ? scene.steps.length - 1 : Math.min(index, scene.steps.length - 1));
    },
    paint() {},
  };
}
