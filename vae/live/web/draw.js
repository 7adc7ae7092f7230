import { box, button, element, note, panel, screen } from "./dom.js";
import { pad } from "./pad.js";

export default function (root, live) {
  const canvas = pad(live);
  const seen = screen("What the model sees", "Model sees");
  const difference = screen("Difference");
  const output = screen("Reconstruction");
  const chart = element("canvas", { className: "chart", width: 720, height: 280, role: "img" });
  chart.ariaLabel = "The code and its uncertainty";
  const [chartNote, verdict, rarity, costs] = [note(), element("strong"), note(), box("costs")];
  const modes = [false, true].map((random) =>
    button(random ? "Random draws" : "Posterior mean", () => {
      live.change({ random });
      showMode();
    }),
  );
  let scene;

  seen.panel.append(note());
  difference.panel.append(note("Orange lost, blue added"));
  output.panel.append(box("verdict", verdict, rarity), costs);
  const code = panel(element("span", {}, "Latent code"), chart, chartNote, box("row switch", ...modes));
  root.append(canvas.panel, box("middle", box("pair", seen.panel, difference.panel), code), output.panel);

  function showMode() {
    const random = live.input.random && scene.variational;
    modes.forEach((mode, i) => {
      mode.ariaPressed = Boolean(i) === random;
      mode.disabled = !scene.variational;
    });
  }

  const timer = setInterval(() => {
    if (!root.isConnected) return clearInterval(timer);
    if (!live.input.random || !scene.variational || document.hidden) return;
    live.input.seed++;
    live.refresh();
  }, 150);

  function paintCode({ mean, std, z }) {
    const context = chart.getContext("2d");
    const { width, height } = chart;
    const step = width / scene.order.length;
    const thickness = Math.min(0.7 * step, 40);
    const y = (value) => (height / 2) * (1 - value / scene.reach);
    context.clearRect(0, 0, width, height);
    context.fillStyle = "#3a4252";
    context.fillRect(0, height / 2 - 1, width, 2);
    if (!mean) return;
    scene.order.forEach((latent, rank) => {
      const left = (rank + 0.5) * step - thickness / 2;
      const [top, bottom] = [2, -2].map((k) => y(mean[latent] + k * (std?.[latent] ?? 0)));
      context.fillStyle = "#4C8FEB";
      context.fillRect(left, top, thickness, bottom - top);
      context.fillStyle = "#fff";
      context.fillRect(left, Math.min(height - 5, Math.max(0, y(z[latent]) - 2.5)), thickness, 5);
    });
  }

  return {
    show(next) {
      scene = next;
      canvas.show(scene.picture);
      seen.panel.lastChild.textContent = `${scene.size} pixels`;
      chartNote.textContent = scene.variational
        ? `${scene.order.length} numbers (white), each with its uncertainty (blue, ±2σ).`
        : `${scene.order.length} exact numbers: an autoencoder has no uncertainty to draw from.`;
      showMode();
    },
    paint([frame], input) {
      output.paint(frame.image);
      seen.paint(frame.seen);
      difference.paint(frame.difference);
      paintCode(frame);
      const { label, unusual, error } = frame;
      verdict.textContent = unusual >= 99 ? "Very unusual" : label ? `Looks like ${label}` : "";
      if (unusual >= 99 && label) verdict.textContent += `; nearest is ${label}`;
      rarity.textContent = error
        ? input.strokes.length ? error : "Nothing to reconstruct yet."
        : `More unusual than ${unusual}% of real ${scene.subjects}.`;
      const figures = [
        ["Reconstruction cost", frame.reconstruction?.toFixed(1), " nats"],
        ["KL cost", frame.kl?.toFixed(1), " nats"],
        ["Mean squared error", frame.mse?.toFixed(4), ""],
      ].filter(([, value]) => value);
      costs.replaceChildren(...figures.map(([name, value, unit]) => box("", note(name), value + unit)));
    },
  };
}
