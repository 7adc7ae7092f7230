import { box, element, note, setText, span, table } from "../../web/dom.js";
import { dropZone } from "./drop.js";
import { player } from "./player.js";

const NO_RUNS =
  "No runs yet. Press Start training, and in a few seconds a new model learns from the data that you chose, such as the pictures below. Its curves, its reconstructions and a film of its latent space will appear here.";
const said = (tone = "") => element("p", { className: `said ${tone}` });

export default function (root, live) {
  const [problem, command] = [said("bad"), element("code")];
  const [name, headline, leftOut, gone] = [element("h2"), said(), said("warning"), said("warning")];
  const [figures, found, caption, unlisted] = [note(), note(), note(), note()];
  const progress = element("progress", { ariaLabel: "Progress" });
  const sheet = element("img", { className: "film", alt: "Pictures beside their reconstructions" });
  const [film, curves, key, runs] = [player(), box("curves"), box("legend"), box("")];
  const more = ["objective", "learning_rate", "size", "kl_warmup", "start_from", "conditional"];
  const form = box(
    "form",
    live.control("data"),
    live.control("own"),
    dropZone(live),
    live.row("name", "preset"),
    live.row("latents", "beta", "epochs"),
    note("Several latents or betas, such as 0.5, 1, 2, make a sweep: one run for each."),
    element("details", {}, element("summary", {}, "More settings"), box("more", ...more.map(live.control))),
    problem,
    live.control("start"),
    box("terminal", note("The same in a terminal:"), command),
  );
  const pictures = box("pictures", film.node, box("panel", caption, sheet, found, key, curves));
  const tools = live.row("stop", "resume", "draw", "checkpoint", "publish", "compare");
  const all = box("all", element("h2", {}, "All runs"), runs, unlisted);
  const results = box("results", gone, name, headline, progress, figures, tools, leftOut, pictures);
  const preview = element("img", { className: "film", alt: "Some of the data" });
  results.append(preview);
  let timer, charted, listed;

  function row({ name, cells }) {
    const { shown } = live.input;
    const others = shown.filter((other) => other !== name);
    const tick = element("input", { type: "checkbox", checked: shown.includes(name) });
    tick.onchange = () => live.send("shown", (live.input.shown = tick.checked ? [...others, name] : others));
    return { Run: element("label", { className: "switch" }, tick, name.replace(/^runs\//, "")), ...cells };
  }

  function showRun(run) {
    setText(name, run.name ?? "");
    setText(headline, run.text ?? "");
    headline.className = `said ${run.tone ?? ""}`;
    Object.assign(progress, { hidden: run.fraction === undefined, value: run.fraction ?? 0 });
    [figures, found, leftOut, caption].forEach((node, i) =>
      setText(node, [run.note, run.found, run.leftOut, run.caption][i] ?? ""),
    );
    sheet.hidden = !run.sheet;
    if (run.sheet) sheet.src = run.sheet;
    film.show(run.name, run.film);
  }

  return {
    show(scene) {
      if (scene.closed) return root.replaceChildren(element("p", { className: "said" }, scene.closed));
      if (!form.isConnected) root.replaceChildren(form, results, all);
      setText(problem, scene.problem ?? "");
      setText(command, scene.command ?? "");
      setText(gone, scene.gone.map((run) => `${run} is no longer there.`).join(" "));
      showRun(scene.run ?? { text: scene.rows.length ? "Tick a run below to see it." : NO_RUNS });
      if (charted !== (charted = JSON.stringify([scene.curves, scene.key]))) {
        curves.replaceChildren(
          ...scene.curves.map(([term, src]) => element("img", { src, alt: `${term} by epoch` })),
        );
        const entry = ({ name, colour }) => element("span", { style: `--colour: ${colour}` }, name);
        key.replaceChildren(...scene.key.map(entry), span("Dashed is training; solid is validation."));
        key.hidden = !scene.curves.length;
      }
      if (listed !== (listed = JSON.stringify([scene.rows, live.input.shown])))
        runs.replaceChildren(
          table(
            scene.rows.map(row),
            "Tick runs to set their curves side by side. Compare takes two to four finished ones.",
          ),
        );
      preview.hidden = Boolean(scene.run) || !scene.preview;
      if (!preview.hidden) preview.src = scene.preview;
      all.hidden = !scene.rows.length;
      setText(unlisted, scene.unlisted ? `${scene.unlisted} older runs are not listed.` : "");
      // Slowly even when idle, since a run may begin in a terminal.
      clearTimeout(timer);
      timer = setTimeout(() => root.isConnected && live.keep("refresh", null), scene.busy ? 700 : 3000);
    },
  };
}
